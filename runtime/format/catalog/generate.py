"""Writes everything that follows from the catalogue. With --check, only lists what is stale."""

import re
import sys
import textwrap
from collections.abc import Iterator

import bodies
import catalog
import embed
import original
from catalog import CONTROL_GROUP, ROOT, Catalog, Event, Field

NOTICE = "Generated from runtime/format/catalog by `make generate`. Do not edit."
LICENCE = "SPDX-License-Identifier: GPL-2.0-or-later"
ROLES = ("fd", "size", "offset", "high", "flags", "path", "path2", "fd2", "vectors", "message")
TABLE_SIZE = 512
GENERATED = "runtime/format/generated"


def c_header(name: str, body: Iterator[str]) -> str:
    guard = f"LKET_{name.upper()}_H"
    return "\n".join([f"/* {LICENCE} */", f"/* {NOTICE} */", "/* clang-format off */",
                      f"#ifndef {guard}", f"#define {guard}", "", *body, "#endif", ""])


def c_type(field: Field) -> str | None:
    if field.type == "PRESENT":
        return "__u8"
    match = re.fullmatch(r"(U?)INT(\d+)", field.type)
    return f"__{'u' if match[1] else 's'}{match[2]}" if match else None


def c_event(event: Event) -> Iterator[str]:
    upper = event.symbol.upper()
    yield f"#define LKET_ID_{upper} LKET_ID({event.group}, {event.hook})"
    for bit, field in enumerate(field for field in event.fields if field.optional):
        yield f"#define LKET_{upper}_HAS_{field.name.upper()} {1 << bit}"
    yield f"struct lket_{event.symbol} {{"
    yield "\tstruct lket_record header;"
    has_fixed_place = True
    for field in event.fields:
        has_fixed_place &= bool(c_type(field)) or field.type == "SAME"
        if c_type(field) and has_fixed_place:
            yield f"\t{c_type(field)} {field.name};"
        elif field.type != "SAME":
            yield f"\t/* then {field.type} {field.name} */"
    yield "} LKET_PACKED;"
    yield ""


def c_list(macro: str, rows: list[str]) -> str:
    return " \\\n\t".join([f"#define {macro}(X)", *rows]) + "\n"


def c_description(declared: Catalog, group: str, event: Event) -> str:
    texts = (event.name, group,
             ":".join(field.type + "?" * field.optional for field in event.fields),
             ":".join(field.name for field in event.fields),
             ":".join(declared.spelled_hint(field) for field in event.fields), event.summary)
    quoted = ", ".join(f'"{text}"' for text in texts)
    return f"X(LKET_ID_{event.symbol.upper()}, {quoted})"


def events_h(declared: Catalog) -> Iterator[str]:
    yield '#include "format/framing.h"\n'
    for name, values in (declared.enums | declared.flags).items():
        yield f"enum lket_{name} {{"
        for label, value in values.items():
            yield f"\tLKET_{name.upper()}_{label.upper()} = {value},"
        yield "};\n"
    for group in declared.groups:
        for event in group.events:
            yield from c_event(event)
    yield "/* X(id, name, group, types, field names, hints, summary) */"
    for macro, control in (("LKET_CONTROL_EVENTS", True), ("LKET_EVENTS", False)):
        yield c_list(macro, [c_description(declared, group.name, event)
                             for group in declared.groups for event in group.events
                             if (group.id == CONTROL_GROUP) == control])


def c_traits(event: Event) -> str:
    traits = event.traits
    module, hides = (f'"{text}"' if text else "NULL" for text in (traits.module, traits.hides))
    return (f"X({module}, {traits.default:d}, "
            f"SUBJECT_{traits.subject.upper()}, {hides}) /* {event.name} */")


def event_traits_h(declared: Catalog) -> Iterator[str]:
    events = [event for group in declared.groups for event in group.events]
    yield "/* In the order of LKET_EVENTS: X(module, default, subject, hides) */"
    yield c_list("LKET_EVENT_TRAITS",
                 [c_traits(event) for event in events if event.group != CONTROL_GROUP])
    yield "/* Every name that a field has. */"
    names = sorted({field.name for event in events for field in event.fields})
    yield c_list("LKET_FIELD_NAMES", textwrap.wrap(" ".join(f"X({name})" for name in names), 88))


def slow_io_stp(declared: Catalog) -> str:
    aliases = [f"addevent.{event.name}" +
               " ?" * bool(event.traits.module or event.traits.is_optional)
               for group in declared.groups for event in group.events
               if event.traits.default and event.name != "process.snapshot"]
    return (f"// {LICENCE}\n// {NOTICE}\n\n"
            "// What `lket-b2a -F latency` needs: the events that `lket record` takes by default.\n"
            "probe lket.slow_io =\n\t" + ",\n\t".join(aliases) + " {}\n")


def packed_roles(roles: list[str]) -> int:
    return sum((position + 1) << 3 * ROLES.index(role)
               for position, role in enumerate(roles) if role != "-")


def c_initializer(macro: str, items: list[str]) -> str:
    lines = textwrap.wrap(" ".join(f"{item}," for item in items), 88)
    return " \\\n\t".join([f"#define {macro}", *lines]) + "\n"


def syscall_table_h(declared: Catalog) -> Iterator[str]:
    yield f"#define LKET_SYSCALL_TABLE_SIZE {TABLE_SIZE}\n"
    yield "/* A call's roles hold, for each role, its argument's position from 1, or 0. */"
    yield "enum lket_role {"
    yield from (f"\tLKET_ROLE_{role.upper()} = {3 * i}," for i, role in enumerate(ROLES))
    yield "};\n"
    yield "#define LKET_ROLE_POSITION(roles, role) ((roles) >> (role) & 7)\n"
    for abi in catalog.ABIS:
        calls = sorted((call for call in declared.syscalls if abi in call.numbers),
                       key=lambda call: call.numbers[abi])
        yield c_initializer(f"LKET_{abi.upper()}_NAMES",
                            [f'[{call.numbers[abi]}]="{call.name}"' for call in calls])
        yield c_initializer(f"LKET_{abi.upper()}_ROLES",
                            [f"[{call.numbers[abi]}]={packed_roles(call.roles[abi]):#x}"
                             for call in calls if packed_roles(call.roles[abi])])
        numbers = {call.name: call.numbers[abi] for call in calls}
        for name in ("close", "futex", "flock", "fcntl", "poll", "ppoll"):
            if name in numbers:
                yield f"#define LKET_{abi.upper()}_{name.upper()} {numbers[name]}"
        for kind, names in (("EXEC", ("execve", "execveat")),
                            ("OPEN", ("open", "creat", "openat", "openat2", "open_by_handle_at")),
                            ("WRITE", ("write", "writev", "sendto", "sendmsg", "sendfile")),
                            ("ACCEPT", ("accept", "accept4")),
                            ("POLL", ("poll", "ppoll", "select", "pselect6")),
                            ("EPOLL", ("epoll_wait", "epoll_pwait", "epoll_pwait2"))):
            tests = [f"(number) == {numbers[name]}" for name in names if name in numbers]
            yield f"#define LKET_{abi.upper()}_IS_{kind}(number) ({' || '.join(tests)})"
        yield ""


def script_tables_h(declared: Catalog) -> Iterator[str]:
    yield from bodies.c_tables(declared)
    for abi in catalog.ABIS:
        yield c_initializer(f"LKET_{abi.upper()}_LEAVES",
                            [f"[{call.numbers[abi]}]={bits:#x}" for call in declared.syscalls
                             if abi in call.numbers and (bits := original.leaf_bits({call.name}))])


def original_table_h() -> Iterator[str]:
    yield "/* X(leaf, half, event, only these calls or procedures, nearest, caveat) */"
    yield c_list("LKET_ORIGINAL_HALVES", original.c_rows())


def tapset_file(parts: Iterator[str]) -> str:
    return "\n".join([f"// {LICENCE}\n// {NOTICE}\n", *parts])


def constants_stp(declared: Catalog) -> str:
    lines = [f"// {LICENCE}", f"// {NOTICE}"]
    for group in declared.groups:
        lines += ["", f"global GROUP_{group.constant} = {group.id}"]
        lines += [f"global HOOKID_{event.constant} = {event.hook}"
                  for event in group.events if event.constant]
    return "\n".join(lines) + "\n"


def shown_type(declared: Catalog, field: Field) -> str:
    textual = {"syscall", "syscall_abi", "device", "scheduler", "comm", "file", "stack", "cgroup",
               *declared.enums, *declared.flags}
    if field.hint in textual or field.type in ("TEXT", "STRING"):
        return "text"
    return "integer" if field.type == "SAME" else field.type.lower()


def reference_entry(declared: Catalog, event: Event) -> Iterator[str]:
    yield f"### {event.name}\n"
    yield textwrap.fill(f"{event.summary} {event.notes}", 100, break_on_hyphens=False) + "\n"
    yield (f"Hook {event.hook}, `HOOKID_{event.constant}`. Source: {event.source}." +
           " Recorded by default." * event.traits.default + "\n")
    given = [f"`{each.name}`" + f" ({each.meaning})" * bool(each.meaning)
             for each in bodies.variables_of(event)]
    if event.name != "process.snapshot" and not event.traits.is_light_only:
        yield textwrap.fill(
            f"Variables: {', '.join(given) or 'none'}. Tracepoint arguments: " +
            (", ".join(f"`{name}`" for name in bodies.arguments_of(event)) or "none") + ".",
            100, break_on_hyphens=False) + "\n"
    yield "| field | type | meaning |\n|---|---|---|"
    for field in event.fields:
        values = (declared.enums | declared.flags).get(field.hint, {})
        listed = ": " + ", ".join(f"`{name}`" for name in values) if 0 < len(values) < 10 else ""
        if field.type != "PRESENT":
            yield f"| `{field.name}` | {shown_type(declared, field)} | {field.meaning}{listed} |"
    yield ""


def events_md(declared: Catalog) -> Iterator[str]:
    yield f"<!-- {NOTICE} -->\n# Event reference\n"
    yield textwrap.fill(
        "Every event has a time, a CPU, a task (`tid`, `pid`, `ppid`, `comm`) and a context: "
        "`task`, `softirq` or `hardirq`. In an interrupt, the task is merely the one that was "
        "interrupted. An event's tapset alias is its name after `addevent.`, and its SQL table is "
        "its name with `_` for `.`. A value that has no name is given as its number. The "
        "[body of a probe](tapset.md#reading-an-event) on that alias can use the variables and "
        "the tracepoint arguments that are listed here.", 100) + "\n"
    for group in declared.groups:
        if group.id != CONTROL_GROUP:
            yield f"## {group.name}\n\nGroup {group.id}, `GROUP_{group.constant}`.\n"
            for event in group.events:
                yield from reference_entry(declared, event)


def original_aliases_md() -> Iterator[str]:
    yield "## The aliases of 2007\n"
    yield textwrap.fill(
        "This table shows what each alias of the original LKET records today. The names follow "
        "`addevent.` in a script, and `lket record -e` takes them too. A group records those of "
        "its aliases that have a counterpart. An alias that has none does not exist in the tapset, "
        "and the table names the nearest event. The aliases under `nfsd.op` can also be written "
        "without the `op`. [Porting a script](tapset.md#porting-a-script-of-2007) has the rest.",
        100) + "\n"
    yield from original.table()
    yield ""


def generated_files() -> dict[str, str]:
    declared = catalog.load()
    files = {
        f"{GENERATED}/events.h": c_header("events", events_h(declared)),
        f"{GENERATED}/event_traits.h": c_header("event_traits", event_traits_h(declared)),
        f"{GENERATED}/syscall_table.h": c_header("syscall_table", syscall_table_h(declared)),
        f"{GENERATED}/original_table.h": c_header("original_table", original_table_h()),
        f"{GENERATED}/script_tables.h": c_header("script_tables", script_tables_h(declared)),
        "tapset/lket_bodies.stpm": tapset_file(bodies.macros(declared)),
        "tapset/lket_original.stp": tapset_file(original.tapset_aliases(declared)),
        "tapset/lket_constants.stp": constants_stp(declared),
        "tapset/lket_slow_io.stp": slow_io_stp(declared),
        "docs/events.md": "\n".join([*events_md(declared), *original_aliases_md()]),
    }

    def read_header(name: str) -> str:
        return files.get(f"runtime/{name}") or (ROOT / "runtime" / name).read_text()

    return files | {"tapset/lket_embedded.stpm": tapset_file(embed.macros(read_header))}


def main() -> int:
    stale = {name: text for name, text in generated_files().items()
             if not (ROOT / name).exists() or (ROOT / name).read_text() != text}
    if "--check" in sys.argv:
        for name in stale:
            print(f"{name} is stale: run `make generate`", file=sys.stderr)
        return 1 if stale else 0
    for name, text in stale.items():
        (ROOT / name).write_text(text)
    return 0


if __name__ == "__main__":
    sys.exit(main())
