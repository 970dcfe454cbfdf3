"""Turns the headers of runtime/module into macros of the tapset, which stap's compiler can see."""

import re
from collections.abc import Callable, Iterator

import catalog

BASE = "runtime"


def inlined(name: str, read: Callable[[str], str], seen: set[str]) -> str:
    """A header with our own includes filled in, but for those that were seen.

    The headers of kernel/ name those of bpf/ only under #ifdef __bpf__, so a module needs none.
    """
    if name in seen or name.startswith("bpf/"):
        return ""
    seen.add(name)
    text = re.sub(r"(?m)^/\* (SPDX|Generated|clang-format).*\n", "", read(name))
    return re.sub(r'(?m)^#include "(.*\.h)".*\n',
                  lambda match: inlined(match[1], read, seen), text)


def macros(read: Callable[[str], str]) -> Iterator[str]:
    """@lket_c_NAME holds module/NAME.h, for each that a tapset file asks for."""
    scripts = "".join(path.read_text() for path in (catalog.ROOT / "tapset").glob("*.stp"))
    in_base: set[str] = set()
    for name in [BASE, *sorted(set(re.findall(r"@lket_c_(\w+)", scripts)))]:
        text = inlined(f"module/{name}.h", read, in_base if name == BASE else set(in_base))
        yield f"@define lket_c_{name} %(\n%{{\n{text}%}}\n%)\n"
