"""Finds which names the kernel-side headers define and use, without compiling them."""

import functools
import re

from .paths import SOURCE

RUNTIME = SOURCE / "runtime"

# Each recorder has its own version of these, which kernel/ reaches through kernel/access.h.
ACCESS = ("bpf/access.h", "bpf/reading.h", "module/access.h")


def headers(*folders):
    return [str(path.relative_to(RUNTIME))
            for folder in folders for path in sorted((RUNTIME / folder).rglob("*.h"))]


@functools.cache
def code_of(header):
    """Without comments and strings."""
    return re.sub(r'(?s)/\*.*?\*/|\'\\?.\'|"(\\.|[^"\\])*"', " ", (RUNTIME / header).read_text())


def included_by(header):
    return {name for name in re.findall(r'#include "(.*)"', (RUNTIME / header).read_text())
            if (RUNTIME / name).exists()}


@functools.cache
def defined_in(header):
    """A function's name ends in a parenthesis, which tells it from a local variable's."""
    code = code_of(header)
    names = {name + parenthesis * name.islower()
             for name, parenthesis in re.findall(r"#define (\w+)(\(?)", code)}
    names.update(re.findall(r"(?m)^(?:static )?((?:struct|enum) \w+) {", code))
    names.update(re.findall(r"(?m)^(?:typedef \w+|(?:const volatile )?struct \w+) (\w+)[ ;]", code))
    names.update(re.findall(r"(?m)^[a-zL_][^;{=#]*?\b([a-z]\w*\()[^;{]*\)\n{", code))
    for constants in re.findall(r"(?ms)^enum [^;]*?{(.*?)}", code):
        names.update(re.findall(r"(?m)^\s*([A-Z]\w+)", constants))
    for variables in re.findall(r"(?m)^(?:static (?:[A-Z_]+\(.*|[^(\n]*$)|extern .*|}.*)", code):
        names.update(re.findall(r"(?<!struct )\blket_\w+", variables.partition("=")[0]))
    # SystemTap's own macros and functions, which the module redefines.
    return {name for name in names if not name.startswith("_stp") and f"#undef {name}" not in code}


def used_in(header):
    return set(re.findall(r"(?:struct|enum) \w+|(?<![.>\w])(?:[a-z]\w*\(|\w+)", code_of(header)))


def needed_by(header):
    """The other headers that define names which it uses, each with one such name."""
    side = header.partition("/")[0]
    others = [*headers("kernel", side), *headers("format/generated"), "format/framing.h",
              "format/display.h"]
    names = used_in(header) - defined_in(header)
    needed = {other: min(names & defined_in(other)) for other in others
              if names & defined_in(other)}
    for other in ACCESS if side == "kernel" else ():
        if shared := {name for name in names & defined_in(other) if name[:4].lower() == "lket"}:
            needed["kernel/access.h"] = min(shared)
    return needed
