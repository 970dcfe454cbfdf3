"""Reads exports back with their real readers, and checks the rules that viewers rely on."""

import ast
import numbers
import re
import subprocess
from collections import defaultdict, namedtuple
from pathlib import Path

from .paths import CHROMIUM_FLAGS, HANG

COMPASS_NAMES = {
    "syscall.return": "exit_syscall", "tskdispatch.ctxswitch": "sched_switch",
    "tskdispatch.wakeup": "sched_wakeup", "process.fork": "sched_process_fork",
    "process.execve": "sched_process_exec", "process.exit": "sched_process_exit",
    "process.snapshot": "lttng_statedump_process_state",
    "ioscheduler.elv_add_request": "block_rq_insert",
    "ioscheduler.elv_next_request": "block_rq_issue",
    "ioscheduler.elv_completed_request": "block_rq_complete"}
STATES = {"runnable": 0, "sleeping": 1, "uninterruptible": 2, "stopped": 4, "dead": 64,
          "idle": 1026}


def plain(structure):
    return {name: int(field) if isinstance(field, numbers.Integral) else str(field)
            for name, field in (structure or {}).items()}


def read_ctf(folder):
    """Gives (ts, cpu, name, context, fields) for each event, and the numbers of discarded ones."""
    import bt2  # only the integration run has it

    printed = subprocess.run(["babeltrace2", folder], capture_output=True)
    assert printed.returncode == 0
    assert all(b"Tracer discarded" in line for line in printed.stderr.splitlines()), printed.stderr
    events, discarded = [], []
    for message in bt2.TraceCollectionMessageIterator(str(folder)):
        if isinstance(message, bt2._DiscardedEventsMessageConst):
            discarded.append(message.count)
        elif isinstance(message, bt2._EventMessageConst):
            event = message.event
            events.append((message.default_clock_snapshot.value,
                           plain(event.packet.context_field).get("cpu_id"), event.name,
                           plain(event.specific_context_field), plain(event.payload_field)))
    return events, discarded


def as_in_ctf(event, renamed):
    name = event["event"]
    fields = {re.sub(r"(?a)\W", "_", key): value for key, value in event["fields"].items()}
    fields["undecoded"] = event.get("undecoded")
    if renamed and name == "tskdispatch.ctxswitch":
        fields.update(prev_state=STATES[fields["prev_state"]], prev_comm=event["comm"],
                      prev_prio=fields["prev_prio"] - 100, next_prio=fields["next_prio"] - 100)
    if renamed and name.startswith("ioscheduler."):
        fields.update(dev=(fields["major"] or 0) << 20 | (fields["minor"] or 0),
                      nr_sector=fields["bytes"] // 512)
    if renamed:
        name = "sys_" + (fields["name"] or "unknown") if name == "syscall.entry" else \
            "lket." + name if name.startswith("sys_") else COMPASS_NAMES.get(name, name)
    context = {key: event[key.replace("procname", "comm")]
               for key in ("pid", "tid", "ppid", "procname", "context")}
    return (event["ts"], name, *({key: value for key, value in part.items() if value is not None}
                                 for part in (context, fields)))


def check_switches(switches):
    """Each must leave the task that the one before it entered, or viewers show that one running."""
    running = {}
    for cpu, leaves, comes in switches:
        assert running.get(cpu, leaves) == leaves
        running[cpu] = comes


def check_ctf(folder, events, renamed=True):
    """`events` are those of jsonl. Events of two CPUs at one time may come in either order."""
    found, discarded = read_ctf(folder)
    streams = defaultdict(list)
    for ts, cpu, name, context, fields in found:
        if name != "lttng_statedump_block_device" and "made_up" not in fields:
            streams[cpu].append((ts, name, context, fields))
    assert sum(map(len, streams.values())) == len(events) > 0
    streams = {cpu: iter(stream) for cpu, stream in streams.items()}
    for event in events:
        got, expected = next(streams[event["cpu"]]), as_in_ctf(event, renamed)
        assert got[:3] == expected[:3]
        assert {key: got[3].get(key) for key in expected[3]} == expected[3]
        assert got[1] in COMPASS_NAMES.values() or got[3] == expected[3]
    assert sum(discarded) == sum(event["fields"]["count"] or 0 for event in events
                                 if event["event"] == "lket.loss")
    check_switches((cpu, fields["prev_tid"], fields["next_tid"])
                   for _, cpu, name, _, fields in found if name == "sched_switch")
    return found


def parse_message(lines):
    message = {}
    for line in lines:
        name, _, rest = line.strip().partition(" ")
        if name == "}":
            break
        name = name.rstrip(":")
        assert not name.isdigit(), "a field that is not in the schema"
        value = parse_message(lines) if rest == "{" else rest == "true" or \
            (ast.literal_eval("b" + rest).decode() if rest[0] == '"' else int(rest))
        if name in ("packet", "note", "flow", "last_flow") or (name == "event" and "pid" in value):
            message.setdefault(name, []).append(value)
        else:
            message[name] = value
    return message


Slice = namedtuple("Slice", "track name start end notes flows last_flows")
BEGIN, END, INSTANT, COUNTER = 1, 2, 3, 4


class Perfetto:
    def __init__(self, b2a, *arguments, **options):
        path = b2a.new_path(".pftrace")
        b2a.run("-o", path, *arguments, **options)
        decoded = subprocess.run(["protoc", "--decode=Trace", "perfetto.proto"], check=True,
                                 cwd=Path(__file__).parent, input=path.read_bytes(),
                                 capture_output=True)
        assert decoded.stderr == b""
        packets = parse_message(iter(decoded.stdout.decode().splitlines()))["packet"]
        assert packets[0]["system"]["utsname"]["sysname"] == "Linux"
        assert packets[0]["sequence_flags"] == 1
        self.processes, self.symbols = {}, {}
        self.tracks, self.slices, self.instants, self.counts = {}, [], [], defaultdict(list)
        self.bundles = [packet["bundle"] for packet in packets if "bundle" in packet]
        for packet in packets:
            assert packet["sequence"] > 0
            if track := packet.get("track"):
                assert "parent" not in track or track["parent"] in self.tracks
                assert track.get("thread", {}).get("tid") != 0
                self.tracks[track["uuid"]] = track
                if process := track.get("process"):  # the viewer keeps its first name
                    self.processes.setdefault(process["pid"], process.get("name"))
            if symbol := packet.get("interned", {}).get("kernel_symbol"):
                self.symbols[symbol["id"]] = symbol["name"]
            for event in packet.get("bundle", {}).get("event", []):
                assert event.get("reason", {}).get("caller", 0) in (0, *self.symbols)
            assert "event" not in packet or packet["event"]["track"] in self.tracks
        self.replay(sorted((packet for packet in packets if "event" in packet),
                           key=lambda packet: packet["timestamp"]))
        self.check_flows()
        check_switches((cpu, switch["prev_pid"], switch["next_pid"])
                       for _, cpu, switch in self.scheduling("switch"))

    def replay(self, packets):
        """As the viewer does: in time order, where an end closes its track's newest slice."""
        stacks, flowing = defaultdict(list), set()
        for packet in packets:
            event, ts = packet["event"], packet["timestamp"]
            track, stack = self.tracks[event["track"]], stacks[event["track"]]
            notes = {note.pop("name"): note.popitem()[1] for note in event.get("note", [])}
            item = Slice(track, event.get("name"), ts, ts, notes, event.get("flow", []),
                         event.get("last_flow", []))
            flowing.update(item.flows)
            assert flowing >= set(item.last_flows), "the viewer drops a flow that has not begun"
            assert (event["type"] == COUNTER) == ("counter" in track)
            if event["type"] == BEGIN:
                assert "thread" in track or track["name"] == "requests" or not stack
                stack.append(item)
            elif event["type"] == END:
                self.slices.append(stack.pop()._replace(end=ts))
            elif event["type"] == INSTANT:
                self.instants.append(item)
            else:
                self.counts[self.parent_name(track)].append(event["count"])
        assert not any(stacks.values())

    def check_flows(self):
        items = self.slices + self.instants
        sources = {flow: item for item in items for flow in item.flows}
        targets = {flow: item for item in items for flow in item.last_flows}
        assert sources.keys() == targets.keys()
        self.flows = [(sources[flow], targets[flow]) for flow in sorted(sources)]
        assert all(source.start < target.start <= source.end + 1
                   for source, target in self.flows)

    def parent_name(self, track):
        return self.tracks[track["parent"]].get("name")

    def scheduling(self, kind):
        return sorted(((event["timestamp"], bundle["cpu"], event[kind]) for bundle in self.bundles
                       for event in bundle.get("event", []) if kind in event),
                      key=lambda entry: entry[0])


def in_browser(path, fragment=""):
    """The page once its scripts have run."""
    return subprocess.run(
        ["chromium", *CHROMIUM_FLAGS, f"--user-data-dir={path.parent}/profile",
         "--dump-dom", path.as_uri() + fragment],
        capture_output=True, text=True, timeout=HANG).stdout
