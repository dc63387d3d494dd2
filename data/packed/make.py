"""Write the checkpoints in this folder with each format's own package, and record what that package reads back.

It needs gptqmodel, auto-gptq and autoawq, which are no dependencies of edge_mm: python make.py FOLDER [CASE ...]
"""

import json
import shutil
import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

import numpy as np
import torch
from safetensors.torch import load_file, save_file
from transformers import AutoConfig, AutoModelForCausalLM

from edge_mm.lab.tiny import scratch_folder, tiny_checkpoint

IDS = list(range(40, 56))


def without_init(*packages):
    "The two older packages import models that transformers no longer has. Their layers need none of those."
    for name in packages:
        module = ModuleType(name)
        module.__path__ = list(find_spec(name).submodule_search_locations)
        sys.modules[name] = module


def by_gptqmodel(source, out, rows, **options):
    "The whole of GPTQModel: quantise, save, load again. Returns the matrices that its layers then hold."
    from gptqmodel import BACKEND, GPTQModel, QuantizeConfig

    config = QuantizeConfig(device="cpu", offload_to_disk=False, **options)
    model = GPTQModel.load(str(source), config, dtype=torch.float16)
    model.quantize([{"input_ids": row[None], "attention_mask": torch.ones_like(row[None])} for row in rows])
    model.save(str(saved := scratch_folder()))
    for name in ("quantize_config.json", "config.json", "model.safetensors"):
        shutil.copy(saved / name, out)
    matrices = {}
    loaded = GPTQModel.load(str(saved), device="cpu", backend=BACKEND.TORCH, dtype=torch.float16)
    for name, layer in loaded.model.named_modules():
        if hasattr(layer, "qweight"):
            layer.scales = layer.scales.float()
            matrices[name] = layer.dequantize_weight().T
    return matrices


def by_layers(source, rows, pack):
    "Replace each linear module of the decoder's layers by what `pack` makes of it and its inputs."
    model, inputs, matrices = AutoModelForCausalLM.from_pretrained(source, dtype=torch.float32), {}, {}
    linears = {name: each for name, each in model.named_modules() if name.endswith("_proj")}
    for name, linear in linears.items():
        linear.register_forward_pre_hook(lambda _, given, name=name: inputs.update({name: given[0]}))
    model.model(rows)
    for name, linear in linears.items():
        packed, matrices[name] = pack(linear, inputs.pop(name))
        model.set_submodule(name, packed)
    state = {name: tensor for name, tensor in model.state_dict().items() if name != "lm_head.weight"}
    return {name: (x.half() if x.is_floating_point() else x).contiguous() for name, x in state.items()}, matrices


def by_autogptq(source, out, rows, bits, group):
    "AutoGPTQ's rounding and its layer, in the files that its `save_quantized` writes."
    without_init("auto_gptq")
    from auto_gptq.nn_modules.qlinear.qlinear_cuda import QuantLinear
    from auto_gptq.quantization.gptq import GPTQ

    torch.cuda.synchronize = lambda: None  # its rounding calls this even on the CPU

    def pack(linear, x):
        rounding = GPTQ(linear)
        rounding.quantizer.configure(bits, perchannel=True, sym=True, mse=False)
        rounding.add_batch(x, None)
        scales, zeros, groups = rounding.fasterquant(group_size=group)
        layer = QuantLinear(bits, group, linear.in_features, linear.out_features, True)  # always with a bias
        layer.pack(linear, scales, zeros, groups)
        bias, layer.bias, layer.scales = layer.bias, None, layer.scales.half().float()
        matrix, layer.bias = layer(torch.eye(linear.in_features)).T, bias
        return layer, matrix

    tensors, matrices = by_layers(source, rows, pack)
    save_file(tensors, out / f"gptq_model-{bits}bit-{group}g.safetensors", {"format": "pt"})
    settings = {"bits": bits, "group_size": group, "damp_percent": 0.01, "desc_act": False, "sym": True}
    (out / "quantize_config.json").write_text(json.dumps(settings, indent=1))
    return matrices


def by_autoawq(source, out, rows, group):
    "AutoAWQ's grid and its GEMM layer. Its search for each channel's scale, which changes no format, is left out."
    without_init("awq", "awq.modules.linear")
    from awq.modules.linear.gemm import WQLinear_GEMM
    from awq.utils.packing_utils import dequantize_gemm

    def pack(linear, _):
        groups = linear.weight.reshape(linear.out_features, -1, group)
        scales = ((groups.amax(-1) - groups.amin(-1)) / 15).half().float()
        zeros = (-groups.amin(-1) / scales).round().clamp(0, 15)
        levels = ((groups / scales[..., None]).round() + zeros[..., None]).clamp(0, 15)
        linear.weight.data = ((levels - zeros[..., None]) * scales[..., None]).flatten(1)
        layer = WQLinear_GEMM.from_linear(linear, 4, group, scales=scales.T.contiguous(), zeros=zeros.T.contiguous())
        return layer, dequantize_gemm(layer.qweight, layer.qzeros, layer.scales.float(), 4, group).T

    tensors, matrices = by_layers(source, rows, pack)
    save_file(tensors, out / "model.safetensors", {"format": "pt"})
    settings = {"quant_method": "awq", "version": "gemm", "bits": 4, "group_size": group, "zero_point": True}
    config = json.loads((out / "config.json").read_text()) | {"quantization_config": settings}
    (out / "config.json").write_text(json.dumps(config, indent=1))
    return matrices


def write(source, out, rows, make):
    "Pack `source` into `out`. Returns transformers' model with the matrices that the package reads from there."
    shutil.copytree(source, out, ignore=lambda *_: ["model.safetensors"], dirs_exist_ok=True)
    with torch.no_grad():
        state = {f"{name}.weight": matrix for name, matrix in make(source, out, rows).items()}
    model = AutoModelForCausalLM.from_config(AutoConfig.from_pretrained(source), dtype=torch.float32)
    model.load_state_dict(load_file(next(out.glob("*.safetensors"))) | state, strict=False)
    return model.requires_grad_(False).eval()


CASES = {
    "autogptq": partial(by_autogptq, bits=4, group=32),
    "autoawq": partial(by_autoawq, group=32),
    "act-order": partial(by_gptqmodel, bits=4, group_size=32, sym=False, desc_act=True),
    "gptq-v2": partial(by_gptqmodel, bits=8, group_size=-1, sym=False, format="gptq_v2", act_group_aware=False),
}

if __name__ == "__main__":
    torch.manual_seed(0)
    source, rows = tiny_checkpoint("qwen2", tie_word_embeddings=True), torch.randint(256, (4, 128))
    for case in sys.argv[2:] or CASES:
        model = write(source, out := Path(sys.argv[1], case), rows, CASES[case])
        logits, matrix = model(torch.tensor([IDS])).logits[0], model.model.layers[1].mlp.down_proj.weight
        np.savez_compressed(out / "expected.npz", ids=IDS, logits=logits.numpy(), down_proj=matrix.numpy())
