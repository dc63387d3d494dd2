"""An imitation of Rockchip's C library: our stand-in for it, and the calls that only the real rknnlite makes.

The structs follow rknn_api.h.
"""

import ctypes
import io
from collections import Counter
from ctypes import c_char, c_int32, c_uint8, c_uint32, c_uint64, c_void_p
from dataclasses import dataclass, field, replace
from typing import Any, cast

import numpy as np

from edge_mm.core.types import Array
from edge_mm.vendors.rockchip.stand_in_library import NHWC, TYPES, Context, Librknnrt, as_fed
from edge_mm.vendors.stand_in_files import StandInFile
from edge_mm.vendors.stand_in_memory import U32

VERSIONS = 5  # a query


def struct(**fields: Any) -> Any:
    return type("Struct", (ctypes.Structure,), {"_fields_": list(fields.items())})


Input = struct(index=c_uint32, buf=c_void_p, size=c_uint32, pass_through=c_uint8, type=c_int32, fmt=c_int32)
Output = struct(want_float=c_uint8, is_prealloc=c_uint8, index=c_uint32, buf=c_void_p, size=c_uint32)
Versions = struct(api=c_char * 256, driver=c_char * 256)


@dataclass
class Loaded:
    "A context, with what has been copied into it and what is to be copied out."

    context: Context
    feeds: dict[str, Array] = field(default_factory=dict)
    results: list[Array] = field(default_factory=list)


class Imitation(Librknnrt):
    "It becomes /usr/lib/librknnrt.so when it is made. With `stale`, outputs keep the first group's shapes."

    def __init__(self) -> None:
        super().__init__()
        self.loaded: dict[int, Loaded] = {}
        self.stale = False
        self.copied = Counter[str]()  # the bytes of each input that came through rknn_inputs_set
        self.core_masks: set[int] = set()
        library = ctypes.CDLL("/usr/lib/librknnrt.so")
        for name, function in self.functions.items():
            c_void_p.in_dll(library, f"to_{name}").value = ctypes.cast(function, c_void_p).value

    def rknn_init(self, result: int, data: int, size: U32) -> None:
        context = Context(StandInFile(cast(str, io.BytesIO(ctypes.string_at(data, size)))))
        handle = self.add(context)
        self.loaded[handle] = Loaded(context)
        c_uint64.from_address(result).value = handle

    def rknn_destroy(self, handle: int) -> None:
        del self.loaded[handle]

    def rknn_set_core_mask(self, handle: int, mask: U32) -> None:
        self.core_masks.add(mask)

    def rknn_query(self, handle: int, query: U32, answer: int, size: U32) -> int:
        if query != VERSIONS:
            return super().rknn_query(handle, query, answer, size)
        versions = Versions.from_address(answer)
        versions.api = b"2.5.0 (imitation@2026-09-29T14:54:20)"
        versions.driver = b"0.9.8"
        return 0

    def attribute(self, context: Context, side: str, index: int, is_native: bool) -> bytes:
        if self.stale and side == "outputs":
            context = replace(context, group=0)
        return super().attribute(context, side, index, is_native)

    def rknn_set_input_shape(self, handle: int, attribute: int) -> int:
        return -1  # Rockchip has deprecated it

    def rknn_inputs_set(self, handle: int, inputs: U32, given: int) -> None:
        loaded = self.loaded[handle]
        if loaded.context.buffers:
            raise ValueError("Inputs cannot be set in a context that has buffers.")
        for each in (Input * inputs).from_address(given):
            name, shape = list(loaded.context.shapes("inputs").items())[each.index]
            array = np.frombuffer(ctypes.string_at(each.buf, each.size), TYPES[each.type]).reshape(as_fed(shape))
            if len(shape) == 4 and each.fmt != NHWC:
                raise ValueError("Only NHWC is taken.")
            loaded.feeds[name] = array.transpose(0, 3, 1, 2) if len(shape) == 4 else array
            self.copied[name] += each.size

    def rknn_run(self, handle: int, extension: int) -> None:
        loaded = self.loaded[handle]
        if not loaded.feeds:
            super().rknn_run(handle, extension)
            return
        loaded.results = [np.ascontiguousarray(x, np.float32) for x in loaded.context.compute(loaded.feeds).values()]

    def rknn_outputs_get(self, handle: int, outputs: U32, wanted: int) -> None:
        for each in (Output * outputs).from_address(wanted):
            result = self.loaded[handle].results[each.index]
            if not each.want_float or (each.is_prealloc and each.size < result.nbytes):
                raise ValueError("Only float outputs are given, and only into enough room.")
            if each.is_prealloc:
                ctypes.memmove(each.buf, result.ctypes.data, result.nbytes)
            else:
                each.buf = result.ctypes.data
                each.size = result.nbytes

    def rknn_outputs_release(self, handle: int) -> None:
        for result in self.loaded[handle].results:
            result[...] = np.nan  # as good as freed
