"""What the bodies of aliases get: variables, dispatch probes, and a table of fields."""

import functools
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatch
from typing import Any

import catalog
from catalog import Catalog, Event

FIRST_DISPATCH_PERIOD = 900000
HEADER_SIZE = 16
HINTS = ("none hex id errno time syscall_flags syscall_number major minor pid enum flags syscall "
         "syscall_abi device scheduler comm file stack cgroup").split()


@dataclass
class Variable:
    name: str
    events: str
    value: str
    meaning: str


@functools.cache
def declarations() -> dict[str, Any]:
    return tomllib.loads((catalog.HERE / "bodies.toml").read_text())


def variables() -> list[Variable]:
    return [Variable(*row) for row in declarations()["variables"]["rows"]]


def variables_of(event: Event) -> list[Variable]:
    return [variable for variable in variables()
            if any(fnmatch(event.name, glob) for glob in variable.events.split())]


def arguments_of(event: Event) -> list[str]:
    return [f"${name}" for name in declarations()["arguments"].get(event.name, "").split()]


def macros(declared: Catalog) -> Iterator[str]:
    scripts = "".join(path.read_text() for path in (catalog.ROOT / "tapset").glob("*.stp"))
    dispatched = re.findall(r"@lket_dispatch_(\w+)", scripts)
    yield "// A variable is not set if the script has a global of its name; see module/variables.h."
    for bit, variable in enumerate(variables()):
        yield (f"@define lket_give_{variable.name}(value) %( "
               f"if (%{{ /* pure */ !(lket_script_globals & 1 << {bit}) %}})\n"
               f"\t{variable.name} = @value // LKET gives bodies this variable: rename yours\n%)")
    for event in declared.recorded():
        if given := variables_of(event):
            yield f"\n@define lket_variables_{event.symbol} %("
            yield from (f"\t@lket_give_{each.name}({each.value});" for each in given)
            yield "%)"
    yield "\n// runtime/module/bodies.h explains these dispatch probes."
    for event in declared.recorded():
        if event.symbol in dispatched:
            period = FIRST_DISPATCH_PERIOD + 100 * event.group + event.hook
            yield f"@define lket_dispatch_{event.symbol} %( timer.ms({period}) %)"
    yield ""


def field_rows(declared: Catalog, event: Event) -> Iterator[str]:
    """The members of struct lket_field. A derived field is read from the one before it."""
    end, texts, after_texts, present, next_bit, place = HEADER_SIZE, 0, 0, 0, 1, ""
    for field in event.fields:
        if field.type == "PRESENT":
            present, next_bit, end = end, 1, end + 1
            continue
        if field.type == "TEXT":
            assert not after_texts, f"{event.name}: its texts must stand together"
            place, texts = f"{end}, {texts}, 0, 0, 0, 0, 0", texts + 1
        elif field.type != "SAME":
            width = int(field.type.rpartition("T")[2]) // 8
            place = (f"{end}, {texts}, {after_texts}, {width}, {field.type[0] == 'I':d}, "
                     f"{present}, {next_bit * field.optional}")
            end, after_texts = (end, after_texts + width) if texts else (end + width, 0)
            next_bit <<= field.optional
        hint, _, labels = declared.spelled_hint(field).partition("(")
        yield (f'{{ LKET_ID_{event.symbol.upper()}, "{field.name}", {place}, '
               f'LKET_HINT_{(hint or "none").upper()}, "{labels[:-1]}" }},')


def c_tables(declared: Catalog) -> Iterator[str]:
    yield f"#define LKET_FIRST_DISPATCH_PERIOD {FIRST_DISPATCH_PERIOD}\n"
    yield "#define LKET_VARIABLES " + ", ".join(f'"{each.name}"' for each in variables()) + "\n"
    yield "enum {\n" + "".join(f"\tLKET_HINT_{hint.upper()},\n" for hint in HINTS) + "};\n"
    events = sorted(declared.recorded(), key=lambda event: (event.hook, event.group))
    yield " \\\n\t".join(["#define LKET_FIELD_ROWS",
                          *(row for event in events for row in field_rows(declared, event))]) + "\n"
