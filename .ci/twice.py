"""Run every cell of a notebook twice, and then with other sizes, as a reader would.

    python .ci/twice.py [NOTEBOOK ...]

The cells run from the top down, and then from the bottom up, so that each must survive itself and all that follow it.
With no arguments it takes the six headline components. Cells behind a test flag run only if FLAGS names it.
"""

import os
import re
import sys
import time
import tomllib
import traceback
from multiprocessing import get_context
from pathlib import Path

import nbformat

ROOT = Path(__file__).resolve().parents[1]

# For each notebook, pieces of its code and what a reader might put in their place.
CHANGES = tomllib.loads((ROOT / ".ci/twice.toml").read_text())


def cells_of(path: Path) -> list[str]:
    flags = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["nbdev"]["tst_flags"].split()
    held = {"eval: false", *flags} - set(os.environ.get("FLAGS", "").split())
    code = [cell.source for cell in nbformat.read(path, 4).cells if cell.cell_type == "code"]
    return [source for source in code if not held.intersection(re.findall(r"^#\| *(.*)", source, re.M))]


def faults_of(path: Path) -> list[str]:
    "What goes wrong in one notebook. This needs a process of its own."
    from matplotlib import pyplot

    os.chdir(path.parent)
    cells, names, faults, start = cells_of(path), {"__name__": "__main__"}, [], time.perf_counter()
    runs = [("first run", source) for source in cells] + [("second run", source) for source in reversed(cells)]
    for old, new in CHANGES.get(path.stem, []):
        found = [source for source in cells if old in source]
        assert len(found) == 1, f"{len(found)} cells of {path.name} hold {old!r}; bring twice.toml in step"
        runs += [(f"with {new}", found[0].replace(old, new))]
    for label, source in runs:
        try:
            exec(source, names)
            for number in pyplot.get_fignums():
                pyplot.figure(number).canvas.draw()
        except Exception:
            faults.append(f"{path.name}, {label}, in the cell\n{source[:200]}\n...\n{traceback.format_exc(-2)}")
        pyplot.close("all")
    seconds = time.perf_counter() - start
    print(f"{path.name}: {len(runs)} runs, {len(faults)} failed, {seconds:.0f} s", file=sys.stderr, flush=True)
    return faults


def silence() -> None:
    sys.stdout = open(os.devnull, "w")  # noqa: SIM115


def main(arguments: list[str]) -> int:
    paths = [Path(name).resolve() for name in arguments] or sorted(ROOT.glob("nbs/components/0[1-6]_*.ipynb"))
    os.environ["MPLBACKEND"] = "agg"
    with get_context("spawn").Pool(int(os.environ.get("WORKERS", 2)), silence, maxtasksperchild=1) as pool:
        faults = [fault for found in pool.imap(faults_of, paths) for fault in found]
    print(*faults, f"{len(paths)} notebooks, {len(faults)} failed runs", sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
