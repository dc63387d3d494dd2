"""Hold the real rknnlite, over an imitation of its C library, to the results of our stand-in for both.

It runs both ways: with the cache copied by rknnlite at every step, and with the cache in the library's buffers.
`prepare FOLDER` runs in the development environment, and `check FOLDER` on the emulated board.
"""

import contextlib
import io
import json
import logging
import sys
from pathlib import Path
from unittest.mock import patch

from job import PAINTER, READER, answer
from librknnrt import Imitation

import edge_mm
from edge_mm.api.cache_choice import copying_cache
from edge_mm.api.cache_trial import device_fault, states_when_copied, use_device_cache
from edge_mm.engine.engine import Engine
from edge_mm.families.base import Family

SMALL_CACHE = 32  # rows
BACKEND = "rknn:0_1_2"


def conversations(reader: edge_mm.Model) -> dict[str, object]:
    found: dict[str, object] = {photo: answer(reader, photo) for photo in ("chelsea.png", "coffee.png")}
    growing = reader.ask([5, 6, 7], min_new_tokens=SMALL_CACHE + 4, max_new_tokens=SMALL_CACHE + 4)
    found["an answer that outgrows its shape group"] = growing.tokens
    chat = reader.chat()
    found["a chat"] = [chat.ask(text, min_new_tokens=6, max_new_tokens=6).tokens for text in ("Hi", "And then?")]
    streams = [reader.stream(text, min_new_tokens=6, max_new_tokens=6) for text in ("One", "Another")]
    list(zip(*streams, strict=False))
    found["two requests in turn"] = [stream.reply.tokens for stream in streams]
    return found


def drawing(painter: edge_mm.Model) -> dict[str, object]:
    drawn = painter.draw("a red circle", seed=1, preview=False)
    return {"codes": drawn.codes.tolist(), "seen": painter.ask("What is this?", images=drawn.images).text}


def prepare(folder: Path) -> None:
    for name, source in {"reader": READER, "painter": PAINTER}.items():
        out = folder / name
        edge_mm.export(source, out, target="rk3588", stand_in=True, context=256, chunk=32, cache_sizes=[SMALL_CACHE])
    with copying_cache():
        expected = conversations(edge_mm.load(folder / "reader", backend="rknn-standin"))
        expected |= drawing(edge_mm.load(folder / "painter", backend="rknn-standin"))
    assert expected["chelsea.png"] != expected["coffee.png"] and expected["seen"] == "a red circle"
    (folder / "expected.json").write_text(json.dumps(expected))
    # The trial at the first load is a second process, which needs an imitation of its own.
    (folder / "sitecustomize.py").write_text("from librknnrt import Imitation\n\nLIBRARY = Imitation()\n")


def compare(found: dict[str, object], folder: Path) -> None:
    expected = json.loads((folder / "expected.json").read_text())
    different = [name for name in found if found[name] != expected[name]]
    assert not different, different


def check_both_ways(folder: Path, library: Imitation) -> None:
    with copying_cache(), edge_mm.load(folder / "reader", backend=BACKEND) as reader:
        compare(conversations(reader), folder)
    assert library.copied["k_cache.0"] and library.core_masks == {7}

    library.copied.clear()
    with edge_mm.load(folder / "reader", backend=BACKEND) as reader:
        assert edge_mm.info(reader)["kv_cache"] == "in the NPU's memory", edge_mm.info(reader)["kv_cache"]
        compare(conversations(reader), folder)
    with copying_cache(), edge_mm.load(folder / "painter", backend=BACKEND) as painter:
        use_device_cache(painter.engine)  # a second trial's process would take long to start here
        compare(drawing(painter), folder)
    assert not library.copied["k_cache.0"] and not library.memory.used and not library.loaded


def check_planted_faults(folder: Path, library: Imitation) -> None:
    def open_reader() -> tuple[Family, Engine]:
        with copying_cache():
            model = edge_mm.load(folder / "reader", backend=BACKEND)
        return model.family, model.engine

    expected = states_when_copied(open_reader)
    with patch.object(library.memory, "flush"):
        assert "other results" in device_fault(open_reader, expected)
    with patch.object(library, "_from_native", lambda stored, shape: stored[:, ::-1]):
        assert "other results" in device_fault(open_reader, expected)


def check_the_checkup(folder: Path, library: Imitation) -> None:
    with patch.dict("os.environ", EDGE_MM_DEVICE_CACHE="0"):
        report = edge_mm.check(folder / "reader")
        library.stale = True
        fault = edge_mm.check(folder / "reader").first_fault
    assert not report.first_fault and report.machine["librknnrt"] == report.machine["rknnlite"] == "2.5.0", report
    assert fault and "kept the output shape" in fault.fault, fault


def check(folder: Path) -> None:
    library = Imitation()
    sys.path.append(str(folder))
    check_both_ways(folder, library)
    logging.getLogger("board").setLevel("INFO")  # raises if rknnlite's own names for the levels are left
    check_planted_faults(folder, library)
    check_the_checkup(folder, library)
    print(
        "On the real rknnlite, answers, a chat, two requests in turn and a drawing equal the stand-in's, with the "
        "cache in the library's buffers. A missing flush, a wrong layout and stale output shapes are each named."
    )


if __name__ == "__main__":
    with contextlib.redirect_stderr(io.StringIO()):  # where each stage runs, and the planted faults' logs
        {"prepare": prepare, "check": check}[sys.argv[1]](Path(sys.argv[2]).absolute())
