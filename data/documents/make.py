"""Writes garden.pdf: three half pages with headings, paragraphs, a list and a table."""

from pathlib import Path

from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

TABLE = [
    ["Crop", "Sow in", "Depth (cm)", "Days to harvest"],
    ["Radish", "March", "1", "28"],
    ["Pea", "April", "4", "65"],
    ["Carrot", "May", "2", "75"],
]


def page(heading, paragraph):
    figure = Figure(figsize=(8.5, 4.25))
    figure.text(0.1, 0.85, heading, size=17, weight="bold")
    figure.text(0.1, 0.77, paragraph, size=11, va="top", linespacing=1.4)
    return figure


first = page(
    "Notes from the garden",
    "The garden has four raised beds, and each gets about six hours of sun. We water early\n"
    "in the morning, so that the leaves are dry by noon. Last year we harvested 42 kg.",
)

second = page("Sowing calendar", "The table lists the three crops that did best.")
axes = second.add_axes((0.1, 0.25, 0.8, 0.4))
axes.axis("off")
table = axes.table(TABLE, cellLoc="left", bbox=(0, 0, 1, 1))
table.set_fontsize(11)
for column in range(len(TABLE[0])):
    table[0, column].set_text_props(weight="bold")

third = page("Jobs for the autumn", "Three jobs remain before the first frost:")
for place, job in enumerate(["Cover the beds with leaves.", "Drain the water barrel.", "Dry and label the seeds."]):
    third.text(0.12, 0.63 - 0.07 * place, f"•  {job}", size=11)

with PdfPages(Path(__file__).with_name("garden.pdf"), metadata={"CreationDate": None}) as document:
    for figure in (first, second, third):
        document.savefig(figure)
