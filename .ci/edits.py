"""Change the settings of each component, tutorial and experiment as its comments suggest, and run the notebook.

    python .ci/edits.py [--static] [--each] [NOTEBOOK ...]

The code is read first, flagged cells too: a notebook must have a setting, settings must stand at the top of their
cell, and no assertion may depend on one. `--static` stops there.

Then each notebook runs once with all of its settings changed, or with `--each` once for every setting. The six
headline components also run again from the bottom up, so that each cell must survive itself and all that follow it.
Cells behind a test flag run only if FLAGS names it.
"""

import argparse
import json
import multiprocessing
import os
import re
import sys
import time
import tomllib
import traceback
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from notebook_settings import dependent_assertions, edited, misplaced, settings_of

ROOT = Path(__file__).resolve().parents[1]
FOLDERS = ("components", "tutorials", "experiments")
HEADLINE = ("01_kv_cache", "02_masks", "03_guidance", "04_positions", "06_windows", "09_codebook")
OVERWRITING_FLAGS = {"data", "train"}  # these cells write into data/
# Each run is forked from a process that has imported these, which saves it several seconds.
PRELOADED = [
    "edge_mm.api.loading",
    "edge_mm.graphs.llama",
    "hypothesis.strategies",
    "matplotlib.pyplot",
    "onnxruntime",
    "transformers.modeling_utils",
    "transformers.processing_utils",
    "transformers.models.auto.modeling_auto",
]


class Run(NamedTuple):
    path: Path
    label: str
    cells: list[str]


def code_of(path: Path) -> list[str]:
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]


def directives_of(source: str) -> set[str]:
    return set(re.findall(r"^#\| *(.*)", source, re.M))


def static_faults(cells: list[str]) -> Iterator[str]:
    try:
        settings = settings_of(cells)
    except ValueError as error:
        yield str(error)
        return
    shown = [source for source in cells if not re.search(r"^#\| *(hide|export|default_exp)", source, re.M)]
    if shown and not settings:
        yield "it has no setting; write one as `name = value  # try OTHER`"
    for line in misplaced(cells, settings):
        yield f"`{line}` must stand at the top of its cell"
    yield from dependent_assertions(cells, settings)


def check_the_static_check() -> None:
    "It must find each fault that it looks for, and let a sound notebook pass."
    sweep = "sizes = [1, 2]  # try [3]\nerrors = []\nfor size in sizes:\n    errors.append(size)"
    for cells, expected in [
        (["size = 1"], "no setting"),
        (["print()\nsize = 1  # try 2"], "top of its cell"),
        (["size = 1  # try a larger one"], "one Python expression"),
        ([sweep, "assert errors[1] == 2"], "through errors"),
        (["def last():\n    return errors[-1]", sweep, "test_eq(last(), 2)"], "through errors"),
        (["def rule(x):\n    return x  # try -x", "assert rule(1) > 0"], "through rule"),
    ]:
        assert any(expected in fault for fault in static_faults(cells)), cells
    assert not list(static_faults([sweep, "errors = [5]\nassert errors", "assert sizes  # for any settings"]))
    assert edited([sweep], settings_of([sweep]))[0].startswith("sizes = [3]\nerrors")


def runs_of(path: Path, held_back: set[str], each: bool) -> list[Run]:
    cells = [source for source in code_of(path) if held_back.isdisjoint(directives_of(source))]
    settings = settings_of(cells)
    if each:
        return [Run(path, setting.edited.strip(), edited(cells, [setting])) for setting in settings]
    if not settings:
        return []
    cells = edited(cells, settings)
    if path.stem in HEADLINE:
        cells += cells[::-1]
    return [Run(path, f"{len(settings)} settings changed", cells)]


def faults_of(run: Run) -> list[str]:
    "What goes wrong in one run. This needs a process of its own."
    from matplotlib import pyplot

    os.chdir(run.path.parent)
    sys.stdout = open(os.devnull, "w")  # noqa: SIM115
    names = {"__name__": "__main__"}
    faults = []
    start = time.process_time()
    for source in run.cells:
        try:
            exec(source, names)
            for number in pyplot.get_fignums():
                pyplot.figure(number).canvas.draw()
        except Exception:
            faults.append(f"{run.path.name}, {run.label}, in the cell\n{source[:200]}\n...\n{traceback.format_exc(-2)}")
        pyplot.close("all")
    seconds = time.process_time() - start
    print(f"{run.path.name}, {run.label}: {len(faults)} failed, {seconds:.0f} CPU s", file=sys.stderr, flush=True)
    return faults


def run_all(runs: list[Run]) -> list[str]:
    os.environ["MPLBACKEND"] = "agg"
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(PRELOADED)
    with context.Pool(int(os.environ.get("WORKERS", 2)), maxtasksperchild=1) as pool:
        return [fault for found in pool.imap(faults_of, runs) for fault in found]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("notebooks", nargs="*", type=Path)
    parser.add_argument("--static", action="store_true", help="read the code, and run nothing")
    parser.add_argument("--each", action="store_true", help="change one setting at a time")
    arguments = parser.parse_args()
    asked = set(os.environ.get("FLAGS", "").split())
    if asked & OVERWRITING_FLAGS:
        parser.error("Cells behind the flags data and train write into data/, so they are not run with other settings.")
    paths = [path.resolve() for path in arguments.notebooks]
    if not paths:
        paths = [path for folder in FOLDERS for path in sorted(ROOT.glob(f"nbs/{folder}/*.ipynb"))]

    check_the_static_check()
    faults = [f"{path.name}: {fault}" for path in paths for fault in static_faults(code_of(path))]
    if faults or arguments.static:
        print(*faults, f"Read {len(paths)} notebooks, and found {len(faults)} faults.", sep="\n")
        return int(bool(faults))

    flags = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["nbdev"]["tst_flags"].split()
    held_back = {"eval: false", *flags} - asked
    runs = []
    for path in paths:
        own_runs = runs_of(path, held_back, arguments.each)
        if not own_runs:
            print(f"Skipped {path.name}: it has no setting outside the flagged cells.")
        runs += own_runs
    faults = run_all(runs)
    print(*faults, f"{len(runs)} runs, {len(faults)} failed cells", sep="\n")
    return int(bool(faults))


if __name__ == "__main__":
    sys.exit(main())
