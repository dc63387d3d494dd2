"""A hand-written host loop with twenty faults to choose from: SmolVLM answers and Janus draws.

It takes nothing from edge_mm but the Recorder and the files of a portable fp32 bundle that is cut a layer to a graph.

    python host_faults.py answer BUNDLE PICTURE PROMPT OUT_FOLDER [FAULT ...]
    python host_faults.py draw BUNDLE PROMPT OUT_FOLDER [FAULT ...]

Each run is recorded in OUT_FOLDER/FAULT.npz. With no FAULT, it runs "none", which is sound, and each fault of the mode.
"""

import argparse
import json
from pathlib import Path

import jinja2
import ml_dtypes
import numpy as np
import onnxruntime
from PIL import Image, ImageOps
from tokenizers import Tokenizer

from edge_mm import Recorder

ANSWER_FAULTS = {
    "centre_crop": "The picture is cropped to its central square, where the whole of it should be squeezed into one.",
    "features_transposed": "The vision output is copied into the prompt as if its buffer were [width, tokens].",
    "table_header": "The embedding table is read from byte 0 of its .npy file, so the header shifts every row.",
    "rotary_interleaved": "The rotary rows repeat each angle in place (a a b b), not in two halves (a b a b).",
    "blind_to_itself": "The mask of a decode step opens the cached rows but not the new token's own column.",
    "cache_head_major": "The cache is written as [heads, rows, head_dim], but the graphs read [rows, heads, head_dim].",
    "argmax_of_bits": "The next token is the argmax of the float16 logits read as uint16, so the most negative wins.",
    "raw_pixels": "The pixels are fed as 0 to 255, as if the vision graph did the rescaling and normalising itself.",
    "bare_image_slots": "The prompt has the picture's slots without the marker tokens that go before and after them.",
    "bfloat16_as_float16": "The prompt's embeddings are staged in a bfloat16 buffer that is then read as float16.",
    "mask_of_ones": "The mask is 1 where open and 0 where closed, but the graphs add it to the attention scores.",
    "tail_dropped": "The number of prefill chunks is rounded down, so the prompt's last, partial chunk is never fed.",
    "chunks_overwrite": "Every prefill chunk writes its keys and values from cache row 0, not after the earlier ones.",
    "wrong_ping_pong": "The layers swap two buffers, and the head reads the one with the last layer's input.",
}
DRAW_FAULTS = {
    "shared_cache": "Both rows use one cache, so the unconditional row overwrites the conditional row's entries.",
    "guidance_base": "Guidance adds the scaled difference to the conditional logits, not to the unconditional ones.",
    "raw_codebook": "The latents are the codebook's rows as stored, without their L2 normalisation.",
    "blank_all_padding": "The unconditional prompt is all padding, without its first token and begin-of-image token.",
    "codes_as_text": "A sampled code is fed back from the text embedding table, not from the code table and aligner.",
    "unit_range": "The drawn pixels are taken to run from 0 to 1, not from -1 to 1, so the darker half turns black.",
}
CHUNK = 32  # tokens in a prefill step
STEPS = 8  # tokens in an answer
CLOSED = -1e4
GUIDANCE = 5.0
SEED = 0


class Bundle:
    "The configs, tables and graphs in a folder."

    def __init__(self, folder):
        self.folder = Path(folder)
        self.config = self.read("config.json")
        self.pictures = self.read("preprocessor_config.json") or self.read("processor_config.json")["image_processor"]
        self.tokenizer = Tokenizer.from_file(str(self.folder / "tokenizer.json"))
        self.sessions = {}

    def read(self, name):
        path = self.folder / name
        return json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}

    def table(self, name, skip_header=True):
        path = self.folder / f"{name}.npy"
        table = np.load(path, mmap_mode="r")
        if not skip_header:
            table = np.memmap(path, table.dtype, mode="r", shape=table.shape)
        return table.view(ml_dtypes.bfloat16) if table.dtype == np.uint16 else table

    def render(self, parts):
        "The text of one turn of the user's, up to where the assistant starts."
        template = self.read("chat_template.json").get("chat_template")
        template = template or (self.folder / "chat_template.jinja").read_text(encoding="utf-8")
        turn = {"role": "user", "content": parts}
        return jinja2.Template(template).render(messages=[turn], add_generation_prompt=True)

    def run(self, name, **feeds):
        if name not in self.sessions:
            self.sessions[name] = onnxruntime.InferenceSession(self.folder / f"{name}.onnx")
        session = self.sessions[name]
        names = [output.name for output in session.get_outputs()]
        return dict(zip(names, session.run(None, feeds), strict=True))


class Decoder:
    "One row of the decoder, with a cache for `length` tokens. Its stages are recorded after `prefix`."

    def __init__(self, bundle, length, recorder, fault, prefix=""):
        self.bundle = bundle
        self.recorder = recorder
        self.fault = fault
        self.prefix = prefix
        text = bundle.config["text_config"]
        self.head_dim = text.get("head_dim") or text["hidden_size"] // text["num_attention_heads"]
        self.heads = text["num_key_value_heads"]
        self.theta = text.get("rope_theta") or text["rope_parameters"]["rope_theta"]
        self.rows = (length // CHUNK + 1) * CHUNK
        self.cache = np.zeros((text["num_hidden_layers"], 2, 1, self.rows, self.heads * self.head_dim), np.float32)
        self.cached = 0

    def record(self, stage, array):
        self.recorder(self.prefix + stage, array)

    def rotary(self, positions):
        frequencies = self.theta ** -(np.arange(0, self.head_dim, 2) / self.head_dim)
        half = np.outer(positions, frequencies)
        angles = np.repeat(half, 2, axis=1) if self.fault == "rotary_interleaved" else np.tile(half, 2)
        return np.cos(angles)[None].astype(np.float32), np.sin(angles)[None].astype(np.float32)

    def mask(self, count, size):
        mask = np.full((1, size, self.rows + size), CLOSED, np.float32)
        mask[0, :count, : self.cached] = 0
        if self.fault == "blind_to_itself" and size == 1:
            return mask
        for row in range(count):
            mask[0, row, self.rows : self.rows + row + 1] = 0
        if self.fault == "mask_of_ones":
            return (mask == 0).astype(np.float32)
        return mask

    def store(self, buffer, new, size):
        "Write the keys or values `new`, `[tokens, heads * head_dim]`, after those that `buffer` holds."
        free = slice(self.cached, self.cached + len(new))
        if self.fault == "chunks_overwrite" and size > 1:
            free = slice(0, len(new))
        if self.fault == "cache_head_major":
            by_head = buffer.reshape(self.heads, self.rows, self.head_dim)
            by_head[:, free] = new.reshape(len(new), self.heads, self.head_dim).transpose(1, 0, 2)
        else:
            buffer[0, free] = new

    def step(self, embeddings, size):
        "Feed `embeddings`, padded to `size` tokens, and return the state of the last of them."
        count = len(embeddings)
        hidden = np.pad(embeddings, [(0, size - count), (0, 0)])[None]
        positions = self.cached + np.arange(size)
        cos, sin = self.rotary(positions)
        shared = {"mask": self.mask(count, size), "cos": cos, "sin": sin}
        for stage, array in {"embeddings": hidden, "positions": positions, **shared}.items():
            self.record(stage, array)
        for layer, (keys, values) in enumerate(self.cache):
            caches = {f"k_cache.{layer}": keys, f"v_cache.{layer}": values}
            for stage, array in caches.items():
                self.record(stage, array)
            outputs = self.bundle.run(f"decoder.{layer}", hidden=hidden, **shared, **caches)
            self.store(keys, outputs[f"k.{layer}"][0, :count], size)
            self.store(values, outputs[f"v.{layer}"][0, :count], size)
            previous = hidden
            hidden = outputs["output"].astype(np.float16).astype(np.float32)
            self.record(f"layer.{layer}", hidden)
        self.cached += count
        last = previous if self.fault == "wrong_ping_pong" else hidden
        return last[0, count - 1]

    def prefill(self, embeddings):
        if self.fault == "tail_dropped":
            embeddings = embeddings[: max(len(embeddings) // CHUNK, 1) * CHUNK]
        for start in range(0, len(embeddings), CHUNK):
            state = self.step(embeddings[start : start + CHUNK], CHUNK)
        return state

    def logits(self, head, state):
        self.record("head_input", state[None])
        logits = self.bundle.run(head, input=state[None])["output"]
        self.record("logits", logits)
        return logits[0]


def picture_pixels(bundle, picture, fault):
    "The picture as one tile, `[1, 3, side, side]`."
    image = Image.open(picture).convert("RGB")
    scale = bundle.pictures["size"]["longest_edge"] / max(image.size)
    lengths = [int(length * scale + 1e-6) for length in image.size]
    image = image.resize([length + length % 2 for length in lengths], Image.Resampling.LANCZOS)
    side = bundle.config["vision_config"]["image_size"]
    if fault == "centre_crop":
        image = ImageOps.fit(image, (side, side), Image.Resampling.LANCZOS)
    else:
        image = image.resize((side, side), Image.Resampling.LANCZOS)
    pixels = np.asarray(image)
    if fault != "raw_pixels":
        pixels = (pixels / 255 - bundle.pictures["image_mean"]) / bundle.pictures["image_std"]
    return np.ascontiguousarray(pixels.transpose(2, 0, 1)[None], np.float32)


def question_ids(bundle, prompt, slots, fault):
    "The ids of a question about one picture of `slots` tokens."
    words = bundle.render([{"type": "image"}, {"type": "text", "text": prompt}])
    around = "<fake_token_around_image>"
    picture = "<image>" * slots
    if fault != "bare_image_slots":
        picture = f"{around}<global-img>{picture}{around}"
    words = words.replace("<image>", picture)
    return np.array(bundle.tokenizer.encode(words, add_special_tokens=False).ids)


def choose_token(logits, fault):
    if fault == "argmax_of_bits":
        logits = logits.astype(np.float16).view(np.uint16)
    return int(logits.argmax())


def answer(bundle, picture, prompt, fault):
    "The recording of a greedy answer."
    record = Recorder(prompt, images=picture, precision="fp16")
    pixels = picture_pixels(bundle, picture, fault)
    record("pixels", pixels)
    features = bundle.run("vision", pixels=pixels)["features"][0]
    record("features", features)
    ids = question_ids(bundle, prompt, len(features), fault)
    record("prompt_ids", ids)

    table = bundle.table("embeddings", skip_header=fault != "table_header")
    embeddings = table[ids].astype(np.float32)
    if fault == "features_transposed":
        features = features.reshape(-1, len(features)).T
    embeddings[ids == bundle.config["image_token_id"]] = features
    if fault == "bfloat16_as_float16":
        embeddings = embeddings.astype(ml_dtypes.bfloat16).view(np.float16).astype(np.float32)

    decoder = Decoder(bundle, len(ids) + STEPS, record, fault)
    state = decoder.prefill(embeddings)
    tokens = []
    for _ in range(STEPS):
        if tokens:
            state = decoder.step(table[tokens[-1:]].astype(np.float32), 1)
        logits = decoder.logits("head", state)
        tokens.append(choose_token(logits, fault))
    record("tokens", tokens)
    return record


def request_ids(bundle, prompt, fault):
    "The ids of the conditional row of a drawing, and of the unconditional row."
    words = bundle.render([{"type": "text", "text": prompt}])
    opening = bundle.read("tokenizer_config.json")["boi_token"]
    ids = np.array(bundle.tokenizer.encode(words + opening).ids)
    blank = ids.copy()
    padded = slice(None) if fault == "blank_all_padding" else slice(1, -1)
    blank[padded] = bundle.read("generation_config.json")["pad_token_id"]
    return ids, blank


def guide(conditional, unconditional, fault):
    base = conditional if fault == "guidance_base" else unconditional
    return base + GUIDANCE * (conditional - unconditional)


def sample(logits, generator):
    weights = np.exp(logits.astype(np.float64) - logits.max())
    return int(generator.choice(len(weights), p=weights / weights.sum()))


def code_latents(bundle, codes, grid, fault):
    "The latents `[1, channels, grid, grid]` of `codes`."
    latents = bundle.table("codebook")[codes].astype(np.float32)
    if fault != "raw_codebook":
        latents = latents / np.linalg.norm(latents, axis=-1, keepdims=True)
    return np.ascontiguousarray(latents.T.reshape(1, -1, grid, grid))


def picture_bytes(bundle, pixels, fault):
    "The picture `[height, width, 3]` for `pixels`, `[1, 3, height, width]`."
    colours = pixels[0].transpose(1, 2, 0)
    if fault != "unit_range":
        colours = colours * bundle.pictures["image_std"] + bundle.pictures["image_mean"]
    return np.rint(colours * 255).clip(0, 255).astype(np.uint8)


def draw(bundle, prompt, fault):
    "The recording of a guided drawing."
    record = Recorder(prompt, precision="fp16", guidance=GUIDANCE)
    vision = bundle.config["vision_config"]
    grid = vision["image_size"] // vision["patch_size"]
    prompts = request_ids(bundle, prompt, fault)
    length = len(prompts[0]) + grid**2
    rows = [Decoder(bundle, length, record, fault, prefix) for prefix in ("", "negative.")]
    if fault == "shared_cache":
        rows[1].cache = rows[0].cache

    table = bundle.table("embeddings")
    states = []
    for row, ids in zip(rows, prompts, strict=True):
        row.record("prompt_ids", ids)
        states.append(row.prefill(table[ids].astype(np.float32)))

    code_table = bundle.table("code_embeddings")
    generator = np.random.default_rng(SEED)
    codes = []
    for _ in range(grid**2):
        if codes:
            if fault == "codes_as_text":
                embedding = table[codes[-1:]].astype(np.float32)
            else:
                embedding = bundle.run("image_aligner", input=code_table[codes[-1:]].astype(np.float32))["output"]
            states = [row.step(embedding, 1) for row in rows]
        conditional, unconditional = (row.logits("image_head", state) for row, state in zip(rows, states, strict=True))
        guided = guide(conditional, unconditional, fault)
        record("guided", guided)
        codes.append(sample(guided, generator))
    record("codes", codes)

    latents = code_latents(bundle, codes, grid, fault)
    record("latents", latents)
    pixels = bundle.run("vq_decoder", latents=latents)["pixels"]
    record("drawn_pixels", pixels)
    record("drawing", picture_bytes(bundle, pixels, fault))
    return record


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    modes = parser.add_subparsers(dest="mode", required=True)
    for mode, names in {"answer": ["bundle", "picture", "prompt"], "draw": ["bundle", "prompt"]}.items():
        command = modes.add_parser(mode)
        for name in names:
            command.add_argument(name)
        command.add_argument("out_folder", type=Path)
        command.add_argument("faults", nargs="*", default=[])
    args = parser.parse_args()
    known = ["none", *(ANSWER_FAULTS if args.mode == "answer" else DRAW_FAULTS)]
    for fault in args.faults:
        if fault not in known:
            parser.error(f"{args.mode} has no fault named {fault!r}")

    bundle = Bundle(args.bundle)
    args.out_folder.mkdir(parents=True, exist_ok=True)
    for fault in args.faults or known:
        if args.mode == "answer":
            record = answer(bundle, args.picture, args.prompt, fault)
        else:
            record = draw(bundle, args.prompt, fault)
        record.save(args.out_folder / f"{fault}.npz")


if __name__ == "__main__":
    main()
