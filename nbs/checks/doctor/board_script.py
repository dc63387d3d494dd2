"""A SmolVLM host loop as people write it for a board: its own pixels, template, masks, positions and cache.

It takes nothing from edge_mm but the Recorder and the graph files of a bundle that is cut a layer to a graph.

    python board_script.py BUNDLE PICTURE PROMPT OUT [FAULT]
"""

import json
import sys
from pathlib import Path

import jinja2
import ml_dtypes
import numpy as np
import onnxruntime
from PIL import Image, ImageOps
from tokenizers import Tokenizer

from edge_mm import Recorder

CHUNK, ROWS, STEPS = 32, 128, 8
bundle, picture, prompt, out, fault = Path(sys.argv[1]), *[*sys.argv[2:], "none"][:4]
record = Recorder(prompt, images=picture, precision="fp16")


def read(name):
    return json.loads((bundle / name).read_text()) if (bundle / name).exists() else {}


def run(name, sessions={}, **feeds):  # noqa: B006
    if name not in sessions:
        sessions[name] = onnxruntime.InferenceSession(bundle / f"{name}.onnx")
    names = [output.name for output in sessions[name].get_outputs()]
    return dict(zip(names, sessions[name].run(None, feeds), strict=True))


config = read("config.json")
text, side = config["text_config"], config["vision_config"]["image_size"]
head_dim = text["hidden_size"] // text["num_attention_heads"]
theta = text.get("rope_theta") or text["rope_parameters"]["rope_theta"]
theta *= 10 if fault == "base" else 1

image = Image.open(picture).convert("RGB")
edge = (read("preprocessor_config.json") or read("processor_config.json")["image_processor"])["size"]["longest_edge"]
height = int(edge * image.height / image.width)
if fault == "filter":
    image = image.resize((side, side), Image.Resampling.NEAREST)
elif fault == "bars":
    image = ImageOps.pad(image, (side, side), color=(114, 114, 114))
else:
    image = image.resize((edge, height + height % 2), Image.Resampling.LANCZOS)
    image = image.resize((side, side), Image.Resampling.LANCZOS)
mean = [0.485, 0.456, 0.406] if fault == "mean" else 0.5
pixels = ((np.asarray(image)[..., :: -1 if fault == "bgr" else 1] / 255 - mean) / 0.5).astype(np.float32)
pixels = pixels.reshape(1, 3, side, side) if fault == "nhwc" else pixels.transpose(2, 0, 1)[None].copy()
record("pixels", pixels)
if fault == "nchw":  # the runtime takes the buffer for NHWC
    pixels = pixels.reshape(1, side, side, 3).transpose(0, 3, 1, 2).copy()
features = run("vision", pixels=pixels)["features"][0]
record("features", features)

template = read("chat_template.json").get("chat_template") or (bundle / "chat_template.jinja").read_text()
turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": prompt}]}
words = jinja2.Template(template).render(messages=[turn], add_generation_prompt=True)
words = words.replace("Assistant:", "").replace("assistant: ", "") if fault == "template" else words
around = "<fake_token_around_image>"
words = words.replace("<image>", f"{around}<global-img>{'<image>' * len(features)}{around}")
ids = np.array(Tokenizer.from_file(str(bundle / "tokenizer.json")).encode(words, add_special_tokens=False).ids)
record("prompt_ids", ids)

table = np.load(bundle / "embeddings.npy")
table = table.view(ml_dtypes.bfloat16) if table.dtype == np.uint16 else table
embeddings = table[ids].astype(np.float32)
embeddings[np.flatnonzero(ids == config["image_token_id"]) - (fault == "early")] = features
cache = np.zeros((text["num_hidden_layers"], 2, 1, ROWS, text["num_key_value_heads"] * head_dim), np.float32)


def step(rows, cached, size):
    hidden = np.pad(rows, [(0, size - len(rows)), (0, 0)])[None]
    positions = np.arange(size) + (0 if fault == "restart" and size > 1 else cached) + (fault == "off by one")
    angles = np.tile(positions[:, None] / theta ** (np.arange(0, head_dim, 2) / head_dim), 2).astype(np.float32)[None]
    mask = np.full((1, size, ROWS + size), -65536 if fault == "65536" else -1e4, np.float32)
    opened = -(-cached // CHUNK) * CHUNK if fault == "padding" else cached
    for row in range(len(rows)):
        mask[0, row, :opened] = mask[0, row, ROWS : ROWS + row + 1] = 0
    fed = {"mask": mask, "cos": np.cos(angles), "sin": np.sin(angles)}
    for stage, array in {"embeddings": hidden, "positions": positions, **fed}.items():
        record(stage, array)
    for layer, (keys, values) in enumerate(cache):
        keys, values = (values, keys) if fault == "swap" else (keys, values)
        caches = {f"k_cache.{layer}": keys, f"v_cache.{layer}": values}
        for stage, array in caches.items():
            record(stage, array)
        hidden = rows[None] if fault == "unchained" and size == 1 else hidden
        outputs = run(f"decoder.{layer}", hidden=hidden, **fed, **caches)
        if not (fault == "stale" and cached == len(ids) + 1):
            cache[layer, :, 0, cached : cached + len(rows)] = [outputs[f"{x}.{layer}"][0, : len(rows)] for x in "kv"]
        hidden = outputs["output"].astype(np.float16).astype(np.float32)
        if fault == "layer" and layer == 2:
            hidden[..., :8] = hidden[..., 8:16]
        record(f"layer.{layer}", hidden)
    return hidden[0, -1 if fault == "last row" else len(rows) - 1]


for start in range(0, len(ids), CHUNK):
    state = step(embeddings[start : start + CHUNK], start, CHUNK)
for count in range(STEPS):
    record("head_input", state)
    logits = run("head", input=state[None])["output"]
    record("logits", logits)
    if count < STEPS - 1:
        state = step(table[[logits.argmax()]].astype(np.float32), len(ids) + count, 1)
record.save(out)
