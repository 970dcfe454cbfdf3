"""The original LKET's aliases, for the tapset, for `lket record -e` and for the manual."""

import functools
import textwrap
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, replace

import catalog
from catalog import Catalog

HALVES = ("entry", "return")
EVENTS = {"calls": ("syscall.entry", "syscall.return"), "client": ("sunrpc.begin", "sunrpc.end"),
          "server": ("sunrpc.serve", "sunrpc.reply")}


@dataclass(frozen=True)
class Half:
    """The .entry or the .return of a leaf."""

    leaf: str
    half: str
    event: str  # empty if it has no counterpart
    only: tuple[str, ...]  # calls or procedures; empty for all
    nearest: str
    caveat: str


def load_half(leaf: str, half: str, keys: dict[str, str]) -> Half:
    event, only = keys.get(half, ""), ""
    for kind in EVENTS.keys() & keys.keys() if not event else ():
        event, only = EVENTS[kind][HALVES.index(half)], keys[kind].strip("*")
    return Half(leaf, half, event, tuple(only.split()), "" if event else keys["nearest"],
                keys.get("caveat", ""))


@functools.cache
def load() -> list[Half]:
    declared = tomllib.loads((catalog.HERE / "original.toml").read_text())
    halves = []
    for names, keys in declared["leaves"].items():
        group, _, lasts = names.rpartition(".")
        halves += [load_half(f"{group}.{last}", half, keys)
                   for last in lasts.split("|") for half in HALVES]
    return halves + [replace(half, leaf=half.leaf.replace(long, short))
                     for long, short in declared["short"].items()
                     for half in halves if half.leaf.startswith(f"{long}.")]


def call_sets() -> list[tuple[str, ...]]:
    return list(dict.fromkeys(half.only for half in load() if half.event == "syscall.entry"))


def leaf_bits(calls: set[str]) -> int:
    return sum(1 << bit for bit, each in enumerate(call_sets()) if calls & set(each))


def aliases() -> dict[str, list[Half]]:
    """Each leaf and group, whole and by halves."""
    found: dict[str, list[Half]] = {}
    for half in load():
        parts = half.leaf.split(".")
        for name in (".".join(parts[:size + 1]) for size in range(len(parts))):
            found.setdefault(name, []).append(half)
            found.setdefault(f"{name}.{half.half}", []).append(half)
    return found


def definitions(halves: list[Half]) -> Iterator[str]:
    """One probe for each event, so that nothing is recorded twice."""
    events = list(dict.fromkeys(half.event for half in halves if half.event))
    for event in events:
        sets = [half.only for half in halves if half.event == event]
        only = sorted({name for each in sets for name in each}) if all(sets) else []
        if not only:
            yield f"addevent.{event} {{}}"
        elif event.startswith("syscall."):
            yield f"@lket_only_{event.replace('.', '_')}({leaf_bits(set(only)):#x})"
        else:
            yield f"@lket_only_{event.replace('.', '_')}(\"{' '.join(only)}\")"


def tapset_aliases(declared: Catalog) -> Iterator[str]:
    yield textwrap.fill(
        "A glob does not see an alias that is reached by a suffix. So addevent.iosyscall is found "
        "as lket_original.iosyscall, and addevent.* still names each event once.", 100,
        initial_indent="// ", subsequent_indent="// ")
    yield "probe addevent = lket_original ? {}"
    groups = {group.name for group in declared.groups}
    events = {event.name for group in declared.groups for event in group.events}
    for name, halves in aliases().items():
        parent = name.rpartition(".")[0]
        if name in groups and any(half.leaf not in events for half in halves):
            yield f"probe addevent.{name} = lket_original.{name} ? {{}}"
        if name in groups | events or name.split(".")[0] in ("process", "ioscheduler") and \
                parent not in events:
            continue
        alias = f"addevent.{name}" if parent in events else f"lket_original.{name}"
        yield from (f"probe {alias} = {definition}" for definition in definitions(halves))
        for caveat in dict.fromkeys(half.caveat for half in halves if half.caveat):
            leaves = ", ".join(dict.fromkeys(half.leaf for half in halves if half.caveat == caveat))
            yield f'probe {alias} = begin {{ warn("{leaves}: {caveat}"); next }}'
    yield ""


def c_rows() -> list[str]:
    return [f'X("{half.leaf}", "{half.half}", "{half.event}", "{",".join(half.only)}", '
            f'"{half.nearest}", "{half.caveat}")' for half in load()]


def cell(half: Half) -> str:
    if not half.event:
        return f"none; the nearest is `{half.nearest}`"
    return f"`{half.event}`" + " of " * bool(half.only) + ", ".join(half.only)


def table() -> Iterator[str]:
    rows: dict[tuple[str, str], list[str]] = {}
    halves = load()
    for entry, leaving in zip(halves[::2], halves[1::2]):
        group, _, last = entry.leaf.rpartition(".")
        if group != "nfsd" or last == "dispatch":
            second = cell(replace(leaving, only=()) if leaving.only == entry.only else leaving)
            rows.setdefault((group, f"{cell(entry)} | {second} | {entry.caveat}"), []).append(last)
    yield "| leaf | `.entry` | `.return` | note |\n|---|---|---|---|"
    for (group, cells), lasts in rows.items():
        yield f"| `{group}." + "`, `".join(lasts) + f"` | {cells} |"
