"""Draw the picture that opens the README and the site, from runs of the trained SmolVLM. `make picture` calls it."""

import textwrap

import numpy as np
from matplotlib.colors import ListedColormap
from PIL import Image

import edge_mm
from edge_mm.components import sliding_window
from edge_mm.lab.plots import COLORS, figure

NAME, PHOTO, OUT = "HuggingFaceTB/SmolVLM-256M-Instruct", "data/photos/chelsea.png", "nbs/images/workbench.png"
QUESTION, WINDOW = "Describe this image in one sentence.", sliding_window(32, first=4)
run, replace, examine = figure(3, size=(9, 2.65), width_ratios=[1.5, 1, 1.5])
examine.set_box_aspect(2 / 3)

with edge_mm.load(NAME) as model:
    reply = model.ask(QUESTION, images=PHOTO, max_new_tokens=32)
    is_picture = np.equal(reply.prompt_tokens, model.family.placeholder)
run.imshow(Image.open(PHOTO))
run.set(title="Run a model", xlabel=textwrap.fill(f"“{reply.text}”", 38), xticks=[], yticks=[])

kinds = np.concatenate([1 + is_picture, np.full(len(reply.tokens), 3)])
query, key = np.ogrid[: len(kinds), : len(kinds)]
colours = ListedColormap(["white", COLORS["text"], COLORS["picture"], COLORS["answer"]])
replace.imshow(kinds * ((key <= query) & WINDOW(query, key)), cmap=colours, interpolation="nearest")
replace.set(title="Replace a part: the mask", xlabel="keys: text, picture, answer", ylabel="queries")

report = edge_mm.doctor(NAME, QUESTION, images=PHOTO, precision="fp16", steps=2)
layers = [check for check in report.checks if check.stage.startswith("layer.")]
errors = np.nan_to_num([check.own for check in layers], nan=1, posinf=1)
faulty = [bool(check.cause) for check in layers]
examine.scatter(range(len(layers)), errors, c=np.where(faulty, COLORS["fault"], COLORS["text"]), s=16)
first = faulty.index(True)
arrow = {"arrowprops": {"arrowstyle": "->"}, "textcoords": "offset points"}
examine.annotate(f"{report.first_fault}: a norm overflows", (first, errors[first]), (-4, -55), **arrow)
examine.set(title="Find where a float16 port goes wrong", xlabel="decoder layer", ylabel="its own error", yscale="log")
assert "norm overflows" in report.cause

run.figure.savefig(OUT, dpi=150)
Image.open(OUT).convert("RGB").quantize(256).save(OUT, optimize=True)
