"""Hold the real rknnlite, over an imitation of its C library, to the results of our stand-in for both.

`prepare FOLDER` runs in the development environment, and `check FOLDER` on the emulated board.
"""

import contextlib
import io
import json
import logging
import sys
from pathlib import Path

from job import PAINTER, READER, answer
from librknnrt import Imitation

import edge_mm


def results(folder: Path, backend: str) -> dict[str, object]:
    with edge_mm.load(folder / "reader", backend=backend) as reader:
        found: dict[str, object] = {photo: answer(reader, photo) for photo in ("chelsea.png", "coffee.png")}
    with edge_mm.load(folder / "painter", backend=backend) as painter:
        drawing = painter.draw("a red circle", seed=1, preview=False)
        return found | {
            "codes": drawing.codes.tolist(),
            "seen": painter.ask("What is this?", images=drawing.images).text,
        }


def prepare(folder: Path) -> None:
    for name, source in {"reader": READER, "painter": PAINTER}.items():
        edge_mm.export(source, folder / name, target="rk3588", stand_in=True, context=256, chunk=32, cache_sizes=[64])
    expected = results(folder, "rknn-standin")
    assert expected["chelsea.png"] != expected["coffee.png"] and expected["seen"] == "a red circle"
    (folder / "expected.json").write_text(json.dumps(expected))


def check(folder: Path) -> None:
    library = Imitation()
    found, expected = results(folder, "rknn:0_1_2"), json.loads((folder / "expected.json").read_text())
    assert found == expected, [name for name in expected if found[name] != expected[name]]
    assert library.fed["float16"] and library.core_masks == {7} and not library.contexts
    logging.getLogger("board").setLevel("INFO")  # raises if rknnlite's own names for the levels are left

    report = edge_mm.check(folder / "reader")
    assert not report.first_fault and report.machine["librknnrt"] == "2.3.2", report
    library.stale = True
    fault = edge_mm.check(folder / "reader").first_fault
    assert fault and "kept the output shape" in fault.fault, fault
    print("On the real rknnlite, two answers and a drawing equal the stand-in's, and check names stale output shapes.")


if __name__ == "__main__":
    with contextlib.redirect_stderr(io.StringIO()):  # where each stage runs, and the planted fault's log
        {"prepare": prepare, "check": check}[sys.argv[1]](Path(sys.argv[2]).absolute())
