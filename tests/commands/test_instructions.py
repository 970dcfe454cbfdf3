"""A probe in the middle of an instruction would change a program, so the decoder must be exact."""

import ctypes
import re
import subprocess

import pytest

from support.paths import SOURCE

OTHER, RETURN, JUMP, JUMP_BY_SLOT = range(4)


class Instruction(ctypes.Structure):
    _fields_ = [("kind", ctypes.c_int), ("size", ctypes.c_uint64), ("target", ctypes.c_uint64)]


def meaning_of(text):
    if re.match(r"(repz |bnd )?ret\b", text):
        return RETURN, 0
    if jump := re.match(r"(?:bnd )?(?:j\w+|loop\w*|b|b\.\w+|[ct]bn?z)\s+(?:\S+, )*(\w+) <", text):
        return JUMP, int(jump[1], 16)
    if jump := re.match(r"(?:bnd )?jmp +\*\S+\(%rip\) +# (\w+)", text):
        return JUMP_BY_SLOT, int(jump[1], 16)
    return OTHER, 0


@pytest.mark.parametrize("tools, library, flags", [
    ("x86_64-linux-gnu-", "/usr/lib/x86_64-linux-gnu/libc.so.6", []),
    ("aarch64-linux-gnu-", "/usr/aarch64-linux-gnu/lib/libm.so.6", ["-DDECODES_ARM64"])])
@pytest.mark.integration("aarch64")
def test_a_library_is_decoded_as_objdump_does(tmp_path, tools, library, flags):
    subprocess.run(["gcc", "-shared", "-fPIC", *flags, f"-I{SOURCE}/runtime", "-o", tmp_path / "so",
                    SOURCE / "runtime/symbols/instructions.c"], check=True)
    decode = ctypes.CDLL(tmp_path / "so").instruction_decode
    decode.restype = ctypes.c_bool
    decode.argtypes = [ctypes.c_char_p, ctypes.c_size_t, ctypes.c_uint64, ctypes.c_void_p]
    listing = subprocess.run([f"{tools}objdump", "-dw", library], capture_output=True, text=True,
                             check=True).stdout
    lines, found = re.findall(r"(?m)^ +(\w+):\t([\w ]+)\t(.*)", listing), Instruction()
    assert len(lines) > 50_000
    for address, digits, text in lines:
        code = bytes.fromhex(digits)[::-1 if flags else 1]
        if len(code) > 1 and code[0] == 0x9B and not flags:  # objdump joins fwait to what follows
            continue
        assert decode(code + bytes(15), len(code) + 15, int(address, 16), ctypes.byref(found)), text
        assert (found.size, found.kind, found.target) == (len(code), *meaning_of(text)), text
