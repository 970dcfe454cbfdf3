"""Reads BTF, as Documentation/bpf/btf.rst of the kernel describes it."""

import struct
from typing import NamedTuple

ARRAY, STRUCT, UNION, ENUM, ENUM64 = 3, 4, 5, 6, 19
ALIASES = {8, 9, 10, 11, 18}  # typedef, the qualifiers and a tag
# By kind: the bytes that follow a type, and those for each of its members.
TAILS = {1: (4, 0), ARRAY: (12, 0), STRUCT: (0, 12), UNION: (0, 12), ENUM: (0, 8), 13: (0, 8),
         14: (4, 0), 15: (0, 12), 17: (4, 0), ENUM64: (0, 12)}
FIELD_RELOCATIONS, ENUM_RELOCATIONS = range(6), (10, 11)


class Type(NamedTuple):
    kind: int
    name: int
    target: int
    members: list  # of (name, type)


class Btf:
    """A module's goes on from `base`, the kernel's."""

    def __init__(self, data, base=None):
        header, start, size, texts, texts_size = struct.unpack_from("<5I", data, 4)
        self.texts = (base.texts if base else b"") + data[header + texts:][:texts_size]
        self.types = list(base.types) if base else [Type(0, 0, 0, [])]
        self.first = len(self.types)
        at = header + start
        while at < header + start + size:
            name, info, target = struct.unpack_from("<3I", data, at)
            kind, count = info >> 24 & 31, info & 0xFFFF
            once, each = TAILS.get(kind, (0, 0))
            at += 12
            if kind == ARRAY:
                (target,) = struct.unpack_from("<I", data, at)
            self.types.append(Type(kind, name, target, [
                struct.unpack_from("<2I", data, at + each * n) for n in range(count)
                if kind in (STRUCT, UNION, ENUM, ENUM64)]))
            at += once + each * count

    def text(self, offset):
        return self.texts[offset:self.texts.index(0, offset)].decode()

    def resolved(self, number):
        while self.types[number].kind in ALIASES:
            number = self.types[number].target
        return self.types[number]

    def paths(self, outer):
        """Its members, and theirs where a member's type has no name to go by."""
        for name, number in outer.members:
            inner = self.resolved(number) if outer.kind in (STRUCT, UNION) else None
            is_nameless = inner and inner.kind in (STRUCT, UNION) and not inner.name
            if name:
                yield self.text(name)
            for path in self.paths(inner) if is_nameless else ():
                yield f"{self.text(name)}.{path}" if name else path

    def members(self, of):
        """TYPE.MEMBER for the types with those names."""
        return {f"{self.text(found.name)}.{path}" for found in self.types[self.first:]
                if found.members and self.text(found.name) in of for path in self.paths(found)}


def section(elf, wanted):
    (table,) = struct.unpack_from("<Q", elf, 40)
    size, count, names = struct.unpack_from("<3H", elf, 58)
    headers = [struct.unpack_from("<IIQQQQ", elf, table + size * n) for n in range(count)]
    return next(elf[offset:offset + length] for name, _, _, _, offset, length in headers
                if elf[headers[names][4] + name:].startswith(wanted.encode() + b"\0"))


def relocations(extension):
    header, *_, start, size = struct.unpack_from("<7I", extension, 4)
    data = extension[header + start:][:size]
    (each,), at = struct.unpack_from("<I", data), 4
    while at < len(data):
        count = struct.unpack_from("<2I", data, at)[1]
        yield from (struct.unpack_from("<4I", data, at + 8 + each * n)[1:] for n in range(count))
        at += 8 + each * count


def members_read_by(elf):
    """TYPE.MEMBER for all that libbpf looks up in the kernel for a BPF object."""
    btf, found = Btf(section(elf, ".BTF")), set()
    for number, access, kind in set(relocations(section(elf, ".BTF.ext"))):
        steps, outer, path = btf.text(access).split(":"), btf.resolved(number), ""
        if kind not in (*FIELD_RELOCATIONS, *ENUM_RELOCATIONS):
            continue
        for step in steps[kind in FIELD_RELOCATIONS:]:
            if outer.kind == ARRAY:
                outer = btf.resolved(outer.target)
                continue
            name, number = outer.members[int(step)]
            path = btf.text(outer.name).partition("___")[0] or path
            path += f".{btf.text(name)}" if name else ""
            found.add(path)
            outer = btf.resolved(number) if kind in FIELD_RELOCATIONS else outer
    return {path for path in found if "." in path[1:] and path[0] != "."}
