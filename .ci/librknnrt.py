"""An imitation of Rockchip's C library, which computes with our stand-in files. The structs follow rknn_api.h."""

import ctypes
import inspect
import io
import traceback
from collections import Counter
from collections.abc import Callable
from ctypes import c_char, c_float, c_int8, c_int32, c_uint8, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass, field
from itertools import count
from typing import Annotated, Any, cast

import numpy as np

from edge_mm.core.types import Array
from edge_mm.vendors.stand_in_files import StandInFile

TYPES = ["float32", "float16", "int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "bool"]
NCHW, NHWC, UNDEFINED = 0, 1, 3
COUNTS, INPUT, OUTPUT, VERSIONS, RANGE, CURRENT_INPUT, CURRENT_OUTPUT = 0, 1, 2, 5, 13, 14, 15  # queries


def struct(**fields: Any) -> Any:
    return type("Struct", (ctypes.Structure,), {"_fields_": list(fields.items())})


U32 = Annotated[int, c_uint32]
Name, Dims = c_char * 256, c_uint32 * 16
Attribute = struct(
    **{"index": c_uint32, "n_dims": c_uint32, "dims": Dims, "name": Name, "n_elems": c_uint32, "size": c_uint32},
    **{"fmt": c_int32, "type": c_int32, "qnt_type": c_int32, "fl": c_int8, "zp": c_int32, "scale": c_float},
    **{"w_stride": c_uint32, "size_with_stride": c_uint32, "pass_through": c_uint8, "h_stride": c_uint32},
)
Range = struct(index=c_uint32, shape_number=c_uint32, fmt=c_int32, name=Name, shapes=Dims * 512, n_dims=c_uint32)
Input = struct(index=c_uint32, buf=c_void_p, size=c_uint32, pass_through=c_uint8, type=c_int32, fmt=c_int32)
Output = struct(want_float=c_uint8, is_prealloc=c_uint8, index=c_uint32, buf=c_void_p, size=c_uint32)
Versions = struct(api=Name, driver=Name)


def as_fed(shape: list[int]) -> list[int]:
    "An input of four axes is declared and fed with its channels last."
    return [shape[axis] for axis in (0, 2, 3, 1)] if len(shape) == 4 else shape


@dataclass
class Context:
    file: StandInFile
    group: int = 0
    feeds: dict[str, Array] = field(default_factory=dict)
    results: list[Array] = field(default_factory=list)

    def tensor(self, side: str, index: int, group: int) -> tuple[str, list[int]]:
        return list(self.file.groups[group][side].items())[index]


class Imitation:
    "Each method is the C function of its name. With `stale`, outputs keep the first group's shapes."

    def __init__(self) -> None:
        self.contexts, self._numbers, self.stale = dict[int, Context](), count(1), False
        self.fed, self.core_masks = Counter[str](), set[int]()  # bytes by type; masks that were set
        library, self._functions = ctypes.CDLL("/usr/lib/librknnrt.so"), []
        for name, method in inspect.getmembers(self, inspect.ismethod):
            if name.startswith("rknn_"):
                self._functions.append(function := as_c(method))
                c_void_p.in_dll(library, f"to_{name}").value = ctypes.cast(function, c_void_p).value

    def rknn_init(self, handle: int, data: int, size: U32) -> None:
        file = StandInFile(cast(str, io.BytesIO(ctypes.string_at(data, size))))
        self.contexts[number := next(self._numbers)] = Context(file)
        c_uint64.from_address(handle).value = number

    def rknn_destroy(self, handle: int) -> None:
        del self.contexts[handle]

    def rknn_set_core_mask(self, handle: int, mask: U32) -> None:
        self.core_masks.add(mask)

    def rknn_query(self, handle: int, query: U32, answer: int) -> int:
        context = self.contexts[handle]
        groups = context.file.groups
        if query == COUNTS:
            (c_uint32 * 2).from_address(answer)[:] = [len(groups[0]["inputs"]), len(groups[0]["outputs"])]
        elif query == VERSIONS:
            versions = Versions.from_address(answer)
            versions.api, versions.driver = b"2.3.2 (imitation@2025-04-09T09:09:27)", b"0.9.8"
        elif query == RANGE and len(groups) > 1:
            found = Range.from_address(answer)
            for group in range(len(groups)):
                name, shape = context.tensor("inputs", found.index, group)
                found.shapes[group][: len(shape)] = as_fed(shape)
            found.name, found.shape_number, found.n_dims = name.encode(), len(groups), len(shape)
            found.fmt = NHWC if len(shape) == 4 else UNDEFINED
        elif query in (INPUT, CURRENT_INPUT):
            self._describe(context, "inputs", context.group, Attribute.from_address(answer))
        elif query in (OUTPUT, CURRENT_OUTPUT):
            self._describe(context, "outputs", 0 if self.stale else context.group, Attribute.from_address(answer))
        else:
            return -6  # what a file of one shape answers to RANGE
        return 0

    def _describe(self, context: Context, side: str, group: int, attribute: Any) -> None:
        name, shape = context.tensor(side, attribute.index, group)
        dtype = np.dtype(context.file.dtypes[name].name.replace("float32", "float16"))
        attribute.name, attribute.n_dims, attribute.type = name.encode(), len(shape), TYPES.index(dtype.name)
        attribute.dims[: len(shape)] = as_fed(shape) if side == "inputs" else shape
        attribute.fmt = UNDEFINED if len(shape) != 4 else NHWC if side == "inputs" else NCHW
        attribute.n_elems = int(np.prod(shape))
        attribute.size = attribute.size_with_stride = attribute.n_elems * dtype.itemsize

    def rknn_set_input_shapes(self, handle: int, inputs: U32, attributes: int) -> None:
        context = self.contexts[handle]
        wanted = [each.dims[: each.n_dims] for each in (Attribute * inputs).from_address(attributes)]
        context.group = [list(map(as_fed, group["inputs"].values())) for group in context.file.groups].index(wanted)

    def rknn_set_input_shape(self, handle: int, attribute: int) -> int:
        return -1  # Rockchip has deprecated it

    def rknn_inputs_set(self, handle: int, inputs: U32, given: int) -> None:
        context = self.contexts[handle]
        for each in (Input * inputs).from_address(given):
            name, shape = context.tensor("inputs", each.index, context.group)
            array = np.frombuffer(ctypes.string_at(each.buf, each.size), TYPES[each.type]).reshape(as_fed(shape))
            if len(shape) == 4 and each.fmt != NHWC:
                raise ValueError("Only NHWC is taken.")
            context.feeds[name] = array.transpose(0, 3, 1, 2) if len(shape) == 4 else array
            self.fed[array.dtype.name] += each.size

    def rknn_run(self, handle: int) -> None:
        context = self.contexts[handle]
        context.results = [np.ascontiguousarray(x, np.float32) for x in context.file.run(context.feeds).values()]

    def rknn_outputs_get(self, handle: int, outputs: U32, wanted: int) -> None:
        for each in (Output * outputs).from_address(wanted):
            result = self.contexts[handle].results[each.index]
            if not each.want_float or (each.is_prealloc and each.size < result.nbytes):
                raise ValueError("Only float outputs are given, and only into enough room.")
            if each.is_prealloc:
                ctypes.memmove(each.buf, result.ctypes.data, result.nbytes)
            else:
                each.buf, each.size = result.ctypes.data, result.nbytes

    def rknn_outputs_release(self, handle: int) -> None:
        for result in self.contexts[handle].results:
            result[...] = np.nan  # as good as freed


def as_c(method: Callable[..., int | None]) -> Any:
    "`method` as a C function. An argument is a 64-bit address or handle, unless it is a `U32`."

    def guarded(*arguments: int) -> int:
        try:
            return method(*arguments) or 0
        except Exception:  # none can pass through C
            traceback.print_exc(limit=0)
            return -1

    kinds = [each.annotation for each in inspect.signature(method).parameters.values()]
    return ctypes.CFUNCTYPE(c_int32, *[c_uint32 if kind == U32 else c_uint64 for kind in kinds])(guarded)
