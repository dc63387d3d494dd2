"""Hold another install of edge_mm to the results of the pinned one, which `make test` holds to transformers.

`prepare FOLDER` runs in the development environment, and `check FOLDER` in the other. With `--readers` the job
also covers published tokenizers and the extras that read files.
"""

import json
import os
import platform
import random
import shutil
import sys
from pathlib import Path

import numpy as np
from PIL import Image

import edge_mm
from edge_mm.inputs.pictures import open_picture, open_pictures
from edge_mm.inputs.tokenizer import Tokenizer
from edge_mm.inputs.video import open_video
from edge_mm.jobs.items import read_items

DATA = Path(__file__).parent.parent / "data"
READER, PAINTER = DATA / "format-1/checkpoint", DATA / "mini-janus"
BITS = [*"aZ09 \t\r\n'.-<>é\u0301²猫я😀", "'LL", " the", "   ", "1234", "<image>", "</s>", "<|im_end|>", "<loc_7>"]


def answer(model: edge_mm.Model, photo: str = "chelsea.png", detail: str = "low") -> list[int]:
    path = DATA / "photos" / photo
    return model.ask("What is this?", images=path, detail=detail, min_new_tokens=12, max_new_tokens=12).tokens


def results(folder: Path) -> dict[str, object]:
    "Export, answer, draw and read, with whatever edge_mm this Python has."
    reader, painter = (edge_mm.load(source, precision="fp32") for source in (READER, PAINTER))
    found: dict[str, object] = {
        "the answer from its own export": answer(reader),
        "the answer about another photo": answer(reader, "coffee.png"),
        "the answer at automatic detail": answer(reader, detail="auto"),
        "the answer from the pinned install's bundle": answer(edge_mm.load(folder / "fp32")),
        "the answer from the pinned install's int8 bundle": answer(edge_mm.load(folder / "int8")),
        "the drawing": painter.draw("a red circle", seed=0).codes[0].tolist(),
    }
    chance = random.Random(0)
    texts = ["".join(chance.choices(BITS, k=chance.randrange(16))) for _ in range(500)]
    for home in sorted(folder.glob("tokenizers/*")):
        tokenizer = Tokenizer(home)
        ids = [tokenizer.encode(text, add_special=special) for text in texts for special in (False, True)]
        ids += [tokenizer.encode(tokenizer.as_text(text), add_special=True) for text in texts]
        found[f"the ids of {home.name}"] = ids
        found[f"the text of {home.name}"] = [tokenizer.decode(each, keep_special=True) for each in ids]
    if (folder / "clip.mkv").exists():
        frames = open_video(folder / "clip.mkv", lambda count, fps: range(count)).frames
        found["the video"] = [frame.getpixel((0, 0)) for frame in frames]
        found["the HEIC photo"] = open_picture(folder / "photo.heic").size
        found["the PDF"] = [(page.size, page.getpixel((0, 0))) for page in open_pictures(folder / "scan.pdf")]
        found["the Parquet file"] = [(item.prompt, item.images) for item in read_items(folder / "list.parquet")]
    return dict(json.loads(json.dumps(found)))


def write_inputs(folder: Path) -> None:
    "A tokenizer of each kind that edge_mm reads, a video, a HEIC photo, a PDF and a Parquet file."
    import av
    import pillow_heif
    import pyarrow.parquet

    from edge_mm.fixtures.pangu_vl import tiny_pangu_vl
    from edge_mm.inputs.checkpoints import find_checkpoint

    homes, files = folder / "tokenizers", ["tokenizer*.json", "vocab.json", "merges.txt"]
    for name in ("HuggingFaceTB/SmolVLM-256M-Instruct", "facebook/bart-large-cnn"):
        published = find_checkpoint(name).fetch(files)
        (home := homes / name.partition("/")[2]).mkdir(parents=True)
        for path in [path for pattern in files for path in published.glob(pattern)]:
            shutil.copyfile(path, home / path.name)
    shutil.copytree(PAINTER, homes / "mini-janus")
    shutil.copytree(tiny_pangu_vl(), homes / "tokenizer.model")
    shutil.copytree(home, homes / "vocab.json", ignore=shutil.ignore_patterns("tokenizer*"))
    config = {"tokenizer_class": "Qwen2Tokenizer", "added_tokens_decoder": {50300: {"content": "<|im_end|>"}}}
    (homes / "vocab.json/tokenizer_config.json").write_text(json.dumps(config))

    pillow_heif.from_pillow(Image.open(DATA / "photos/chelsea.png")).save(folder / "photo.heic")
    black, white = Image.new("1", (30, 40), 0), Image.new("1", (40, 30), 1)
    black.save(folder / "scan.pdf", save_all=True, append_images=[white])
    row = {"question": "What?", "image": {"bytes": (DATA / "photos/text.png").read_bytes(), "path": None}}
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([row]), folder / "list.parquet")
    with av.open(folder / "clip.mkv", "w") as clip:
        stream = clip.add_stream("ffv1", rate=4, width=32, height=32, pix_fmt="bgr0")
        for shade in range(0, 240, 40):
            clip.mux(stream.encode(av.VideoFrame.from_ndarray(np.full((32, 32, 3), shade, np.uint8))))
        clip.mux(stream.encode())


def prepare(folder: Path) -> None:
    for precision in ("fp32", "int8"):
        edge_mm.export(READER, folder / precision, precision=precision)
    if "--readers" in sys.argv:
        write_inputs(folder)
    expected = results(folder)
    assert expected["the answer from its own export"] != expected["the answer about another photo"]
    (folder / "expected.json").write_text(json.dumps(expected))


def check(folder: Path) -> None:
    assert not Path(edge_mm.__file__).is_relative_to(DATA.parent), "This is the checkout, not an install."
    found, expected = results(folder), json.loads((folder / "expected.json").read_text())
    if wrong := [name for name in expected if found[name] != expected[name]]:
        sys.exit(f"On {platform.machine()}, these differ from the pinned install's: {'; '.join(wrong)}.")
    print(f"On {platform.machine()}, all {len(expected)} results equal the pinned install's.")


if __name__ == "__main__":
    command, folder = sys.argv[1], Path(sys.argv[2]).absolute()
    os.environ["EDGE_MM_CACHE"] = str(folder / f"cache-{os.getpid()}")  # so that each install exports for itself
    {"prepare": prepare, "check": check}[command](folder)
