"""Wrote this folder: `python make.py older` with release 51ea593, and then `python make.py current`."""

import sys
from itertools import pairwise
from pathlib import Path

import edge_mm


def thinking_checkpoint():
    "A Llama whose next token depends only on the last one. After a line break it writes `hm</think>Y`."
    from transformers import AutoModelForCausalLM, AutoTokenizer

    from edge_mm.lab.tiny import tiny_checkpoint

    sizes = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1, "num_key_value_heads": 1}
    folder = tiny_checkpoint("llama", num_hidden_layers=1, **sizes)
    tokenizer = AutoTokenizer.from_pretrained(folder)
    tokenizer.add_tokens(["<think>", "</think>"])
    tokenizer.chat_template += r"{{ '<think>\n' }}"
    tokenizer.save_pretrained(folder)

    model = AutoModelForCausalLM.from_pretrained(folder).requires_grad_(False)
    model.lm_head.weight.zero_()
    for channel, (token, following) in enumerate(pairwise(tokenizer.encode("\nhm</think>Y</s>"))):
        model.model.embed_tokens.weight[token, channel] = 100
        model.lm_head.weight[following, channel] = 5
    model.save_pretrained(folder)
    return folder


here = Path(__file__).parent
if not (here / "bundle").exists():
    edge_mm.export(thinking_checkpoint(), here / "bundle", precision="fp32", context=128)
out = here / sys.argv[1]
out.mkdir()
model = edge_mm.load(here / "bundle", backend="onnxruntime")
job = {"items": [{"prompt": "Is it?", "answer": "Y"}], "detail": "low"}
edge_mm.batch(model, out=out / "results.jsonl", **job)
edge_mm.evaluate(model, out=out / "study", metric="exact", **job)
