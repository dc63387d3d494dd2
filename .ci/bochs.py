"""Run the kernels' machine code in Bochs, which emulates AVX-512 and AMX where qemu does not.

There is no operating system. A ROM enters 64-bit mode, calls the kernels on a copy of a program's arrays, and
writes that copy to a port. Needs Debian's bochs, bochs-term, vgabios and binutils. AMX needs Bochs 3.
"""

import atexit
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import llvmlite.binding as llvm
import numpy as np

import edge_mm.kernels.matmul as matmul_kernels
import edge_mm.kernels.programs as programs
from edge_mm.kernels.machine_code import Kernel
from edge_mm.kernels.processors import target
from edge_mm.kernels.threads import _work

CODE, DATA, MARK = 0x100000, 0x400000, b"<memory>"
HOME = Path(tempfile.mkdtemp())
atexit.register(shutil.rmtree, HOME)

ROM = f"""
.code16
begin:  lgdtl %cs:pointer - begin; mov $0x23, %eax; mov %eax, %cr0
        ljmpl $16, $0xF0000 + flat - begin
.code32
flat:   mov $24, %eax; mov %eax, %ds; mov ${DATA}, %edi
1:      mov (%edi), %eax; add $0x20000, %edi; cmp $0x2000000, %edi; jne 1b  # Bochs must meet a file's blocks in order
        movl $0x2003, 0x1000; movl $0x3003, 0x2000; mov $0x83, %eax; mov $0x3000, %edi  # map 64 MB onto itself
2:      mov %eax, (%edi); add $8, %edi; add $0x200000, %eax; cmp $0x3100, %edi; jne 2b
        mov $0x1000, %eax; mov %eax, %cr3
        mov $0x40620, %eax; mov %eax, %cr4  # PAE, SSE and XSAVE
        mov $0xC0000080, %ecx; rdmsr; or $0x100, %eax; wrmsr
        mov $0x80000023, %eax; mov %eax, %cr0
        ljmpl $8, $0xF0000 + wide - begin
.code64
wide:   mov $0xD, %eax; xor %ecx, %ecx; cpuid; and $0x600E7, %eax  # the registers of AVX-512, and any tiles
        xor %ecx, %ecx; xor %edx, %edx; xsetbv
        mov ${DATA}, %esp; xor %edi, %edi; mov $1, %r9d  # thread 0 of 1
        mov 8(%rsp), %rsi; mov 16(%rsp), %rdx; mov 24(%rsp), %rcx; lea 384(%rcx), %r8; call *(%rsp)
        mov $0xE9, %dx; lea mark(%rip), %rsi; mov ${len(MARK)}, %ecx; rep outsb
        mov 32(%rsp), %rcx; mov %rsp, %rsi; rep outsb
        mov $0x8900, %dx; lea stop(%rip), %rsi; mov $8, %ecx; rep outsb
mark:   .ascii "{MARK.decode()}"
stop:   .ascii "Shutdown"
table:  .quad 0, 0x00AF9B000000FFFF, 0x00CF9B000000FFFF, 0x00CF93000000FFFF
pointer: .word 31; .long 0xF0000 + table - begin
.org 0xFFF0
.code16
        ljmp $0xF000, $0
.org 0x10000
"""
LIBC = """
.globl memset, memcpy
memset: mov %rdi, %r8; mov %esi, %eax; mov %rdx, %rcx; rep stosb; mov %r8, %rax; ret
memcpy: mov %rdi, %rax; mov %rdx, %rcx; rep movsb; ret
"""
SETTINGS = f"""
cpu: model={{model}}, reset_on_triple_fault=0
megs: 64
romimage: file=rom.bin
vgaromimage: file=$BXSHARE/VGABIOS-lgpl-latest  # Debian 13 lacks the file that is the default
optramimage1: file=code.bin, address={CODE:#x}
optramimage2: file=data.bin, address={DATA:#x}
display_library: term
port_e9_hack: enabled=1
sound: driver=dummy
panic: action=fatal
log: log.txt
"""


def shell(command: str) -> bytes:
    return subprocess.check_output(command, shell=True, cwd=HOME)


def link() -> dict[int, int]:
    "Write all kernels to code.bin. Returns where each is there, by what stands for its address here."
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    llvm.initialize_native_asmparser()
    machine = llvm.Target.from_default_triple().create_target_machine(*target(), 3, "static", "small")
    for index, kernel in enumerate(Kernel.all):
        (HOME / f"kernel{index}.o").write_bytes(machine.emit_object(kernel.module()))
        kernel.address = index  # it never runs here
    (HOME / "libc.s").write_text(LIBC)
    shell(
        f"as libc.s -o libc.o && ld -N -e 0 -Ttext {CODE:#x} --unresolved-symbols=ignore-all libc.o kernel*.o 2>ld.txt"
    )
    shell("objcopy -O binary a.out code.bin")
    symbols = {line.split()[-1]: line.split()[0] for line in shell("nm a.out").decode().splitlines()}
    return {kernel.address: int(symbols[kernel.function.__name__], 16) for kernel in Kernel.all}


def emulate(table: np.ndarray, arrays: list[np.ndarray], code: dict[int, int]) -> None:
    "As `run_table`, for a table whose addresses all lie in `arrays`."
    starts = np.cumsum([1024 + table.nbytes, *(array.nbytes + 64 for array in arrays)]) // 64 * 64 + 64
    memory, moved = np.zeros(starts[-1], np.uint8), table.copy()
    for array, start in zip(arrays, starts, strict=False):
        memory[start:][: array.nbytes] = array.reshape(-1).view(np.uint8)
        inside = (table >= array.ctypes.data) & (table < array.ctypes.data + array.nbytes)
        moved[inside] = table[inside] - array.ctypes.data + DATA + start
    moved[:, 1] = [code[address] for address in table[:, 1]]
    words = memory.view(np.int64)
    words[:5] = code[_work.address], DATA + 1024, len(table), DATA + 512, len(memory)
    words[128:][: moved.size] = moved.ravel()
    memory.tofile(HOME / "data.bin")
    options = {"cwd": HOME, "env": os.environ | {"TERM": "vt100"}, "capture_output": True, "timeout": 300}
    run = subprocess.run(["bochs", "-q", "-f", "settings"], input=b"continue\nquit\n", **options)
    assert MARK in run.stdout, (HOME / "log.txt").read_text()[-3000:]
    after = np.frombuffer(run.stdout.partition(MARK)[2], np.uint8)
    for array, start in zip(arrays, starts, strict=False):
        if array.flags.writeable:
            array.reshape(-1).view(np.uint8)[:] = after[start:][: array.nbytes]


def take_over(model: str) -> None:
    "From now on, programs run on the processor that Bochs calls `model`."
    (HOME / "rom.s").write_text(ROM)
    (HOME / "settings").write_text(SETTINGS.format(model=model))
    shell("as rom.s -o rom.o && objcopy -O binary -j .text rom.o rom.bin")
    code, run, arrays = link(), programs.Workspace.run, []

    def noted_run(workspace: programs.Workspace, threads: int = 1) -> dict[str, np.ndarray]:
        homes = {getattr(x, "home", None) for step in workspace.ready.program.steps for x in step[2]}
        constants = [x.array for x in homes if isinstance(x, programs.Constant)]
        arrays[:] = [*workspace.ready.bound, *workspace.arrays.values(), *constants, workspace.scratch]
        return run(workspace)

    programs.Workspace.run = noted_run
    matmul_kernels.has_tiles = lambda: "+amx-int8" in target()[1]  # there is no Linux to ask
    programs.run_table = lambda table, threads: emulate(table, arrays, code)
