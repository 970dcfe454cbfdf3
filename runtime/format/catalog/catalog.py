"""Loads the declarations of events and system calls."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
ABIS = ("x86_64", "i386", "arm64")
CONTROL_GROUP = 1
COMMON_COLUMNS = {"trace_id", "ts", "cpu", "pid", "tid", "ppid", "comm", "context", "undecoded"}


@dataclass
class Field:
    name: str
    type: str
    optional: bool
    hint: str
    meaning: str


@dataclass
class Traits:
    """The keys that the top of events.toml explains."""

    default: bool = False
    module: str = ""
    is_optional: bool = False
    is_light_only: bool = False
    subject: str = "none"
    hides: str = ""


@dataclass
class Event:
    group: int
    hook: int
    constant: str
    name: str
    source: str
    summary: str
    notes: str
    fields: list[Field]
    traits: Traits

    @property
    def symbol(self) -> str:
        return self.name.removeprefix("lket.").replace(".", "_")


@dataclass
class Group:
    id: int
    constant: str
    name: str
    events: list[Event]


@dataclass
class Syscall:
    name: str
    numbers: dict[str, int]
    roles: dict[str, list[str]]


@dataclass
class Catalog:
    enums: dict[str, dict[str, int]]
    flags: dict[str, dict[str, int]]
    groups: list[Group]
    syscalls: list[Syscall]

    def recorded(self) -> list[Event]:
        """What the tapset can record, which is not the format's own records."""
        return [event for group in self.groups if group.id != CONTROL_GROUP
                for event in group.events if not event.traits.is_light_only]

    def spelled_hint(self, field: Field) -> str:
        """The hint as a trace carries it."""
        for kind, tables in (("enum", self.enums), ("flags", self.flags)):
            if field.hint in tables:
                items = (f"{value}={name}" for name, value in tables[field.hint].items())
                return f"{kind}({','.join(items)})"
        return field.hint


def expand_fields(entries: list[Any], shared: dict[str, list[Any]]) -> list[Field]:
    fields = []
    for entry in entries:
        if isinstance(entry, str):
            fields += expand_fields(shared[entry], shared)
        else:
            name, kind, hint, meaning = entry
            fields.append(Field(name, kind.rstrip("?"), kind.endswith("?"), hint, meaning))
    return fields


def load_traits(keys: dict[str, Any]) -> Traits:
    others = {"id", "hook", "constant", "name", "source", "summary", "notes", "fields", "event"}
    return Traits(**{key: value for key, value in keys.items() if key not in others})


def load_group(group: dict[str, Any], shared: dict[str, list[Any]]) -> Group:
    events = [
        Event(group["id"], event["hook"], event.get("constant", ""), event["name"],
              event.get("source", ""), event.get("summary", ""), event.get("notes", ""),
              expand_fields(event["fields"], shared), load_traits(group | event))
        for event in group["event"]
    ]
    return Group(group["id"], group["constant"], group["name"], events)


def load_syscall(line: str) -> Syscall:
    common, _, for_i386 = line.partition("/")
    name, *words = common.split()
    numbers = {abi: int(word) for abi, word in zip(ABIS, words) if word != "-"}
    roles = {abi: words[len(ABIS):] for abi in ABIS}
    if for_i386:
        roles["i386"] = for_i386.split()
    return Syscall(name, numbers, roles)


def load() -> Catalog:
    declared = tomllib.loads((HERE / "events.toml").read_text())
    lines = (HERE / "syscalls.txt").read_text().splitlines()
    loaded = Catalog(declared["enums"], declared["flags"],
                     [load_group(group, declared["shared"]) for group in declared["group"]],
                     [load_syscall(line) for line in lines if not line.startswith("#")])
    for event in loaded.recorded():
        for taken in COMMON_COLUMNS.intersection(field.name for field in event.fields):
            raise SystemExit(f"events.toml: {event.name} has a field {taken}, but every event has "
                             f"that column already; name it otherwise, such as target_{taken}")
    return loaded
