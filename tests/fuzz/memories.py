"""Seeds for the fuzzer of languages.c: for each reader, an input that leads it to a name."""

import struct

SIZE, STACK = 8192, 0x10000
REGISTERS, FRAME_POINTER, PC = SIZE - 21 * 8, 4 * 8, 16 * 8  # of x86-64
MISSING = 255


def seed(reader, pc, parts, frame_pointer=STACK + 2048):
    """`parts` has a number of eight bytes, or some bytes, for each address."""
    memory = bytearray(SIZE)
    registers = {REGISTERS + PC: pc, REGISTERS + FRAME_POINTER: frame_pointer}
    for at, value in (parts | registers).items():
        value = struct.pack("<Q", value) if isinstance(value, int) else value
        memory[at:at + len(value)] = value
    return bytes([reader]) + memory


def python():
    layout = struct.pack("<Q7H3H8H4H4xQI2H", 1, *[0] * 7, 8, 0, 80, 0, 128, 112, 136, 40, 40, 32,
                         16, 32, 0x40, 2, 16, 0, 0, 0, 0)
    string = struct.pack("<16xQ8xB7x", 3, 0x64) + b"abc"
    return seed(0, 1, {0: layout, len(layout): struct.pack("<Q4H", 77, 56, 70, 68, 192),
                       256: 512, 256 + 56: 512 + 196, 512 + 8: 77, 512 + 112: 1024, 512 + 128: 1024,
                       512 + 136: 1280, 1024: string, 1280 + 16: 4, 1280 + 32: b"\xe8\x04\xd9\x00"})


def java(blob_name):
    """All is one page up, since no memory is read at address 0. The lists are vm_structs.h's."""
    up = SIZE
    fields = [0, 0, 0, 0, 8, 16, 32, 48, 0, 8, 16, 8, 0, 8, 12, 16, 24, 32, 36, 16, 0, 4,
              8, 48, 8, 16, 18, 64, 24, 24, 4, 6,
              20, MISSING, 32, MISSING, 40, MISSING, MISSING, MISSING, MISSING, 48, 52, MISSING,
              MISSING, 56]
    symbol = struct.pack("<4xH", 3) + b"abc"
    blob, method = 4096 + 16, 1024
    frame = {2048 - 8: STACK + 2100, 2048 - 24: up + method, 2048 - 64: up + 1200 + 49}
    return seed(1, up + 4096 + 200, frame | {
        0: bytes([6, 0, *fields]), 504: up + 512, 512: 1, 520: up + 528, 528: up + 600,
        616: up + 4096,
        624: up + 6000, 632: up + 700, 648: 9, 4096 + 8: 1, blob: up + 800, 800: blob_name,
        blob + 8: struct.pack("<IIH", 400, 4, 0), blob + 24: up + method,
        blob + 36: struct.pack("<I", 256), blob + 40: up + 4096 + 100,
        blob + 48: struct.pack("<II", 320, 288), blob + 56: up + 900, 901: b"\0\1\2",
        blob + 256: struct.pack("<II8xII", 90, 1, 110, 1), blob + 320: up + method,
        method + 8: up + 1200, 1208: up + 1400, 1216: struct.pack("<3H", 4, 1, 1),
        1252: b"\x07\xff\x02\x40", 1424: up + 1600, 1432: 1, 1472: up + 1700, 1624: up + 1700,
        1700: symbol})


def jitdump():
    def record(kind, body):
        return struct.pack("<IIQ", kind, 16 + len(body), 5) + body

    lines = struct.pack("<QQQII", 0x5000, 1, 0x5000, 3, 0) + b"a.js\0"
    load = struct.pack("<IIQQQQ", 7, 7, 0x5000, 0x5000, 64, 1) + b"render\0"
    return seed(4, 0x5010, {0: struct.pack("<III28x", 0x4A695444, 1, 40) + record(2, lines) +
                            record(0, load)})


def seeds():
    yield from (python(), java(b"nmethod\0"), java(b"Interpreter\0"), jitdump())
    yield seed(2, 1, {0: struct.pack("<11Q", *range(SIZE + 256, SIZE + 344, 8)),
                      256: struct.pack("<11Q", SIZE + 512, 48, 0, 8, 24, 32, 40, SIZE + 512, 48, 0,
                                       32),
                      512: SIZE + 1024, 520: SIZE + 1040, 1024: b"CodeCache", 1040: b"_heaps"})
    for pc in (0x5010, 0x6010, 0x7010):
        yield seed(3, pc, {0: b"5000 40 JS:*render /a.js:3:2\n6000 40 Builtin:Call\n"
                              b"7000 40 BytecodeHandler:Add\n9036 8 JS:~f node:fs:1:1\n",
                           2048 - 32: 0x9001})
    yield seed(5, 5, {0: struct.pack("<4I", 0, 64, 0x100, 0), 256: b"main.f\0", 300: b"\2\x40\0",
                      64: struct.pack("<9I4B7I", 0, 256, 0, 0, 300, 300, 300, 3, 0, 0, 0, 0, 4,
                                      0, 0, 300, 0, 0, 0, 400)})
    yield seed(6, 0, {0: bytes.fromhex("55 4889e5 53 4883ec08 7405 e800000000 4883c408 5b 5d c3")})
