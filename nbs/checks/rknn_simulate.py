"""Compile an ONNX graph for the RK3588 in float16 and run it in Rockchip's simulator.

Run it in the toolkit's own environment and in a scratch folder: python rknn_simulate.py GRAPH INPUTS.npz OUTPUTS.npz
"""

import sys

import numpy as np
import onnx
from rknn.api import RKNN

graph_path, inputs_path, outputs_path = sys.argv[1:]
graph, feeds = onnx.load(graph_path, load_external_data=False).graph, np.load(inputs_path)
names = [value.name for value in graph.input]

toolkit = RKNN(verbose=True)
assert toolkit.config(target_platform="rk3588") == 0
assert toolkit.load_onnx(graph_path, inputs=names, input_size_list=[list(feeds[name].shape) for name in names]) == 0
assert toolkit.build(do_quantization=False) == 0
assert toolkit.export_rknn("graph.rknn") == 0
assert toolkit.init_runtime() == 0
outputs = toolkit.inference([feeds[name] for name in names])
np.savez(outputs_path, **{value.name: array for value, array in zip(graph.output, outputs, strict=True)})
toolkit.release()
