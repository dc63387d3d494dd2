"""Hold the kernels on another kind of processor to their results on this one, which `make test` holds to NumPy.

There, too, a token's logits must have the same bits however it is fed.

`prepare FOLDER` runs here. `check FOLDER KIND` runs on that kind of processor.
`bochs FOLDER KIND MODEL` emulates it. The kind `amx` is `avx512-vnni` with tiles.
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

import edge_mm
from edge_mm.core.compare import agreement
from edge_mm.engine.decoders import Feed
from edge_mm.engine.trace import Trace
from edge_mm.kernels import matmul as matmul_kernels
from edge_mm.kernels.activations import ACTIVATIONS, activate
from edge_mm.kernels.attention import attend_to_cache
from edge_mm.kernels.convolutions import convolve, convolve_depthwise, group_norm
from edge_mm.kernels.fine_matmul import fine_matmul
from edge_mm.kernels.float_matmul import FloatMatrix, batched_matmul, dequantize, in_panels
from edge_mm.kernels.matmul import matmul, pack
from edge_mm.kernels.norms import norm, softmax
from edge_mm.kernels.processors import this_processor
from edge_mm.kernels.programs import prepared
from edge_mm.kernels.recurrence import convolve_causally, gated_delta
from edge_mm.kernels.resizing import resize
from edge_mm.kernels.rotary import rotate, rotate_by_token
from edge_mm.kernels.rounded_attention import attend_rounded
from edge_mm.kernels.rounding import round_rows
from edge_mm.kernels.views import View
from edge_mm.lab.tiny import tiny_checkpoint

DATA = Path(__file__).parent.parent / "data"
chance = np.random.default_rng(0)

# Random decoders: their kind, precision and sizes. A width of 64 is one block, which tiles take.
ODD_SIZES = {"hidden_size": 72, "intermediate_size": 100, "num_attention_heads": 3, "num_key_value_heads": 1}
DECODERS = [("qwen2", "int8", {}), ("llama", "int4", ODD_SIZES), ("qwen3", "int8", {"head_dim": 72})]


def normal(*shape: int) -> np.ndarray:
    return chance.standard_normal(shape, np.float32)


def multiplied(x: np.ndarray, levels: np.ndarray, bits: int) -> np.ndarray:
    outputs, blocks, size = levels.shape
    block, scales = size * 8 // bits, np.abs(normal(outputs, blocks))
    matrix = pack(lambda: (levels, scales), x.shape[1], outputs, bits=bits, block=block)
    return prepared(lambda p, x: matmul(p, round_rows(p, x, block), matrix), x, threads=2)()


def finely_multiplied(x: np.ndarray, levels: np.ndarray) -> np.ndarray:
    outputs, blocks, block = levels.shape
    scales = np.abs(normal(outputs, blocks))
    matrix = pack(lambda: (levels, scales), x.shape[1], outputs, bits=8, block=block)
    return prepared(lambda p, x, bias: fine_matmul(p, x, matrix, bias), x, normal(outputs), threads=2)()


def attended(tokens: int, heads: int, kv_heads: int, dim: int) -> np.ndarray:
    new = [normal(2, tokens, count * dim) for count in (heads, kv_heads, kv_heads)]
    caches = [normal(2, kv_heads, 160, dim) for _ in "kv"]
    last, bias = np.array([159, tokens + 2], np.int32), normal(2, 1, tokens, 160)
    return prepared(lambda p, *x: attend_to_cache(p, *x[:-1], bias=x[-1]), *new, *caches, last, bias, threads=2)()


def convolved(x: np.ndarray, outputs: int) -> np.ndarray:
    "A padded 3 by 3 convolution, on weights that are widened from bytes."
    inputs = 9 * x.shape[-1]
    levels = chance.integers(256, size=(inputs, outputs), dtype=np.uint8)
    scales = normal(1, outputs)
    stored = [in_panels(lambda: levels, inputs, outputs, np.uint8), in_panels(lambda: scales, 1, outputs)]

    def build(program, x, bias):
        matrix = FloatMatrix(dequantize(program, *stored, block=inputs, zero=128), outputs)
        return convolve(program, View.of(x), matrix, bias, window=(3, 3), strides=(1, 2), pads=(1, 1, 1, 1))

    return prepared(build, x, normal(outputs))()


def recurred() -> np.ndarray:
    "A recurrent layer on 2 sequences of 5 tokens. It has 2 heads of 19 values, which share one key head of 21."

    def layer(program, x, weight, earlier, a, b, state, a_log, dt_bias):
        return gated_delta(program, convolve_causally(program, x, weight, earlier), a, b, state, a_log, dt_bias)

    convolution = [normal(2, 5, 80), normal(4, 80), normal(2, 3, 80)]
    gates = [normal(2, 5, 2), normal(2, 5, 2)]
    return prepared(layer, *convolution, *gates, normal(2, 2, 19, 21), normal(2) - 2, normal(2), threads=2)()


def tower_results() -> dict[str, np.ndarray]:
    "The kernels that only towers and codecs use."

    def masked(program, q, k, v, mask):
        return attend_rounded(program, q, k, v, 1, View.of(mask))

    def times_transposed(program, left, right):
        return batched_matmul(program, View.of(left), View.of(right).swapped(0, 1))

    picture = normal(1, 3, 4, 70)
    windows = np.float32(-1e9) * (chance.random((1, 70, 70)) < 0.5)
    return {
        "rounded attention with a mask": prepared(masked, *normal(3, 1, 70, 8), windows)(),
        "a float product": prepared(times_transposed, normal(2, 7, 9), normal(70, 9))(),
        "a convolution": convolved(normal(1, 4, 5, 3), 70),
        "a depthwise convolution": prepared(convolve_depthwise, picture, normal(3, 3, 70), normal(70))(),
        "GroupNorm": prepared(lambda p, x, w: group_norm(p, x, 7, w, w, 1e-6), normal(67, 70), normal(70))(),
        "softmax": prepared(softmax, normal(3, 70))(),
        "rotation by token": prepared(rotate_by_token, normal(3, 160), normal(3, 80), normal(3, 80))(),
    }


def kernel_results() -> dict[str, np.ndarray]:
    "Each kernel on sizes that fill no tile, and the products at the ends of their range too."
    extremes = np.float32([[1, 1], [-1, -1], [1, -1], [1, 0], [0, -1]])
    found = {}
    for bits in (8, 4):
        levels = chance.integers(256, size=(150, 3, 8 * bits), dtype=np.uint8)
        levels[0], levels[1] = 0, 255
        found[f"a product at {bits} bits"] = multiplied(normal(7, 171), levels, bits)
        found[f"the largest products at {bits} bits"] = multiplied(np.tile(extremes, 96), levels, bits)
    for rows, inputs, outputs in [(32, 64, 64), (165, 190, 150)]:  # in one block, which tiles take
        levels = chance.integers(256, size=(outputs, 1, -(-inputs // 64) * 64), dtype=np.uint8)
        x = np.abs(normal(rows, inputs))  # Bochs 3.0 reads a tile's signed bytes as unsigned
        found[f"a product of {rows} rows"] = multiplied(x, levels, 8)
    found["a fine product"] = finely_multiplied(normal(7, 171), chance.integers(256, size=(70, 3, 64), dtype=np.uint8))
    for shape in [(1, 10, 2, 72), (3, 2, 2, 8), (70, 6, 2, 40), (9, 1, 1, 256)]:
        found[f"attention {shape}"] = attended(*shape)
    found["rounded attention"] = prepared(lambda p, *x: attend_rounded(p, *x, 2), *normal(3, 2, 70, 80), threads=2)()
    x = 3 * normal(3, 150)
    for name in ACTIVATIONS:
        found[name] = prepared(lambda p, x, name=name: activate(p, x, name, times=x), x)()
    found["RMSNorm"] = prepared(lambda p, x, w: norm(p, x, w, 1e-5), x, normal(150))()
    found["LayerNorm"] = prepared(lambda p, x, w: norm(p, x, w, 1e-5, bias=w), x, normal(150))()
    found["rotation"] = prepared(rotate, x, np.array([2, 0, 1]), normal(3, 25), normal(3, 25))()
    picture = Image.fromarray(chance.integers(256, size=(37, 51, 3), dtype=np.uint8))
    found["resizing"] = np.array(resize(picture, [(90, 70), (33, 41)]))
    found["a recurrent layer"] = recurred()
    return found | tower_results()


def answer_logits(bundle: Path) -> np.ndarray:
    with edge_mm.load(bundle, backend="fast") as model:
        assert "fast=decoder+vision+head" in repr(model)
        return model.logits("What is this?", list(range(40, 46)), images=DATA / "photos/chelsea.png", detail="low")


def check_rows_alone() -> None:
    "Rows that go through a product in tiles or in fours have the bits that they have alone."
    random = np.random.default_rng(1)
    levels = random.integers(256, size=(70, 1, 128), dtype=np.uint8)
    scales = random.random((70, 1), np.float32)
    matrix = pack(lambda: (levels, scales), 128, 70, bits=8, block=128)
    x = random.random((39, 128), np.float32)  # positive, for Bochs's tiles
    bias = 100 * random.standard_normal(70, np.float32)

    def times_matrix(rows: np.ndarray) -> np.ndarray:
        return prepared(lambda p, x, bias: matmul(p, round_rows(p, x, 128), matrix, bias=bias), rows, bias)()

    together = times_matrix(x)
    for start in range(0, len(x), 9):  # three rows are too few for a four
        np.testing.assert_array_equal(times_matrix(x[start : start + 3]), together[start : start + 3])


def fed(decoder, slots, embeddings: np.ndarray, count: int) -> np.ndarray:
    "Feed each of `slots` the next `count` of `embeddings`, from where it stands. Returns their states."
    positions = np.array([slot.length for slot in slots])[:, None] + np.arange(count)
    return decoder.hidden_states(Feed(slots, embeddings[positions], positions[None]), Trace())


def check_feeding(bundle: Path, seed: int) -> None:
    "A sequence gives the same logits in one step as in a random mix of the ways to feed it."
    random = np.random.default_rng(seed)
    tokens = int(random.integers(130, 160))
    with edge_mm.load(bundle, backend="fast", chunk=160, threads=1) as model:
        embeddings = model.engine.look_up(random.integers(256, size=tokens))
        decoder = model.engine.decoder()
        states = fed(decoder, [decoder.cache.allocate()], embeddings, tokens)[0]
        expected = model.engine.run("head", states)
    assert len(set(expected.argmax(1))) > 20, "The logits do not follow the tokens."

    with edge_mm.load(bundle, backend="fast", chunk=int(random.integers(33, 64)), threads=2) as model:
        decoder = model.engine.decoder()
        slots = [decoder.cache.allocate() for _ in range(5)]
        for request in range(5):  # prompts of different lengths
            count = int(random.integers(1, 9)) if request % 2 else int(random.integers(9, 100))
            states = fed(decoder, [slots[request]], embeddings, count)[0]
            np.testing.assert_array_equal(model.engine.run("head", states), expected[:count])

        for way in random.permutation(["batch", "draft", "chunk"] * 3):
            request = int(random.integers(5))
            if way == "batch":
                wanted = expected[[slot.length for slot in slots]]
                states = fed(decoder, slots, embeddings, 1)[:, 0]
            else:
                held = slots[request].length
                count = int(random.integers(1, 9 if way == "draft" else 70))
                count = min(count, tokens - held)
                wanted = expected[held : held + count]
                states = fed(decoder, [slots[request]], embeddings, count)[0]
                kept = int(random.integers(count + 1))  # as when a draft is turned down
                decoder.cache.truncate(
                    slots[request], min(held + kept, tokens - 4)
                )  # which leaves room for the batches
            np.testing.assert_array_equal(model.engine.run("head", states), wanted, err_msg=f"{way}, seed {seed}")


def prepare(folder: Path) -> None:
    for number, (kind, precision, sizes) in enumerate(DECODERS):
        edge_mm.export(tiny_checkpoint(kind, **sizes), folder / f"decoder{number}", precision=precision)
    bundle = edge_mm.export(DATA / "format-1/checkpoint", folder / "bundle")
    np.savez(folder / "expected.npz", logits=answer_logits(bundle), **kernel_results())


def check(folder: Path, kind: str) -> None:
    running = "amx" if matmul_kernels.has_tiles() else this_processor()
    assert running == kind, f"The kernels are for {running}, not {kind}."
    expected, found = np.load(folder / "expected.npz"), kernel_results()
    for name, result in found.items():
        wanted = expected[name].astype(np.float64)
        share = 1 / 4095 if name.startswith("rounded attention") else 1e-5  # one level, which a sum's order can move
        np.testing.assert_allclose(result, wanted, atol=share * np.abs(wanted).max(), err_msg=name)
    check_rows_alone()
    if kind == "amx" and "bochs" in sys.modules:
        print(f"The amx kernels gave all {len(found)} results. Skipped the models' logits, whose inputs have signs.")
        return
    close = agreement(expected["logits"], answer_logits(folder / "bundle"))
    assert close.kl < 1e-3, close  # a last digit can move an input to the next level
    print(f"The {kind} kernels gave all {len(found)} results, and a small model's logits ({close}).")
    for number in range(len(DECODERS)):
        check_feeding(folder / f"decoder{number}", seed=number)
    print(f"The {kind} kernels gave {len(DECODERS)} decoders the same logits, however they were fed.")


if __name__ == "__main__":
    command, folder, *kind = sys.argv[1:]
    if command == "bochs":
        import bochs

        bochs.take_over(kind.pop())
    (prepare if command == "prepare" else check)(Path(folder).absolute(), *kind)
