"""Writes traces from docs/format.md alone. It shares no code with the product."""

import struct

NO_CPU = 0xFFFFFFFF
NO_TID = (1 << 30) - 1
START = 5_000_000_000
MASK = (1 << 64) - 1
INTEGERS = {"INT8": "b", "INT16": "h", "INT32": "i", "INT64": "q", "UINT8": "B", "UINT16": "H",
            "UINT32": "I", "UINT64": "Q"}
X86_64, I386 = 1 << 12, 2 << 12


def mix(total, data):
    for (word,) in struct.iter_unpack("<Q", data + bytes(-len(data) % 8)):
        total = (total ^ word) * 0x9E3779B97F4A7C15 & MASK
        total = (total << 29 | total >> 35) & MASK
    return total


def packet(payload, *, trace, cpu, sequence, begin, horizon, dropped=0, major=2, minor=0,
           more_header=b""):
    first = struct.pack("<IHBB", 0xAEFCDB6B, 64 + len(more_header), major, minor)
    rest = struct.pack("<QIIQQQQ", trace, len(payload), cpu, sequence, begin, horizon, dropped)
    rest += more_header
    return first + struct.pack("<Q", mix(mix(mix(0, first), rest), payload)) + rest + payload


def record(group, hook, ts, tid, own=b"", added=b"", context=0):
    return struct.pack("<HHIQ", 16 + len(own) + len(added), 16 + len(own), context << 30 | tid,
                       (ts << 16 | hook << 8 | group) & MASK) + own + added


def as_bytes(value):
    return value.encode() if isinstance(value, str) else value


def strings(*values):
    return b"".join(as_bytes(value) + b"\0" for value in values)


def text(value):
    return b"\xff\xff" if value is None else struct.pack("<H", len(as_bytes(value))) + \
        as_bytes(value)


def encode(fields, values):
    """`fields` are (name, type, hint). A value that is left out is NULL, or 0."""
    optional = [name for name, kind, _ in fields if kind.endswith("?")]
    data = b""
    for name, kind, _ in fields:
        kind = kind.rstrip("?")
        if kind == "PRESENT":
            data += bytes([sum(1 << bit for bit, item in enumerate(optional)
                               if values.get(item) is not None)])
        elif kind in INTEGERS:
            data += struct.pack("<" + INTEGERS[kind], values.get(name) or 0)
        elif kind == "STRING":
            data += strings(values[name])
        elif kind != "SAME":
            data += text(values.get(name))
    return data


def parse_fields(spec):
    """From "name:TYPE[:hint] ..."."""
    return [tuple((item.split(":") + [""])[:3]) for item in spec.split()]


# Smaller than the recorders' own, which shows that the converter learns them from the trace.
KNOWN = {
    "syscall.entry": (2, 1, "name:UINT16:syscall present:PRESENT fd:INT32? file:UINT64?:file "
                            "size:UINT64? flags:UINT32?:syscall_flags path:TEXT"),
    "syscall.return": (2, 2, "name:UINT16:syscall ret:INT64:errno path:TEXT"),
    "process.exit": (3, 4, ""),
    "tick": (128, 1, "n:UINT32"),
}


class Trace:
    def __init__(self, trace_id=77, host="testhost", records_per_packet=50, target=0):
        self.id = trace_id
        self.records_per_packet = records_per_packet
        self.streams = {NO_CPU: []}
        self.types = {}
        self.control(3, struct.pack("<QqII", START, 1_700_000_000 * 10**9, 2, target) +
                     strings("test", host, "6.1.0", "x86_64"))

    def raw(self, cpu, ts, data, lost=0):
        self.streams.setdefault(cpu, []).append((START + ts, data, lost))

    def control(self, hook, own, cpu=NO_CPU, ts=0, lost=0):
        self.raw(cpu, ts, record(1, hook, START + ts, NO_TID, own), lost)

    def write_description(self, kind, name, fields):
        group, hook = self.types[name][:2]
        names, kinds, hints = (b":".join(as_bytes(field[i]) for field in fields) for i in range(3))
        self.control(kind, bytes([group, hook]) + strings(name, kinds, names, hints))

    def describe(self, name, fields, group=129, hook=None):
        fields = parse_fields(fields) if isinstance(fields, str) else fields
        self.types[name] = (group, hook or len(self.types) + 1, fields)
        self.write_description(1, name, fields)

    def need(self, name):
        if name not in self.types:
            group, hook, fields = KNOWN[name]
            self.describe(name, fields, group, hook)

    def extend(self, name, fields):
        self.need(name)
        self.write_description(2, name, parse_fields(fields))

    def task(self, tid, comm, pid=None, ppid=1, started=1, ts=0):
        self.control(7, struct.pack("<IIIQ", tid, pid or tid, ppid, started) + text(comm), ts=ts)

    def device(self, major, minor, name, scheduler="none", disk=None, partition=0, depth=64):
        number = major << 20 | minor
        self.control(8, struct.pack("<IIII", number, disk or number, depth, partition) +
                     text(name) + text(scheduler))
        return number

    def file(self, file_id, path, device=0, inode=12, kind=8, ts=0):
        self.control(9, struct.pack("<QIQB", file_id, device, inode, kind) + text(path), ts=ts)
        return file_id

    def loss(self, ts, until, count, cpu=0, reason=1):
        self.control(6, struct.pack("<BBQQH", 3, reason, count, START + until, 0), cpu, ts, count)

    def stop(self, ts, reason=0, command_runs=0, survivors=0, pid=0, comm=""):
        self.control(34, struct.pack("<BBII", reason, command_runs, survivors, pid) + text(comm),
                     ts=ts)

    def event(self, event, ts, /, tid=10, cpu=0, added=b"", context=0, **values):
        self.need(event)
        group, hook, fields = self.types[event]
        self.raw(cpu, ts, record(group, hook, START + ts, tid, encode(fields, values), added,
                                 context))

    def call(self, number, start, end, ret=0, tid=10, cpu=0, **arguments):
        self.event("syscall.entry", start, tid=tid, cpu=cpu, name=X86_64 | number, **arguments)
        self.event("syscall.return", end, tid=tid, cpu=cpu, name=X86_64 | number, ret=ret)

    def packets(self, ended=True, horizons=True, **header):
        """A list of (cpu, bytes), in the order in which a recorder would have sent them."""
        chunks, counts = [], {}
        for cpu, records in self.streams.items():
            records, dropped = sorted(records, key=lambda item: item[0]), 0
            for sequence, at in enumerate(range(0, len(records), self.records_per_packet)):
                part = records[at:at + self.records_per_packet]
                dropped += sum(lost for _, _, lost in part)
                chunks.append((part[-1][0], cpu != NO_CPU, cpu, sequence, part[0][0], dropped,
                               b"".join(data for _, data, _ in part)))
                counts[cpu] = sequence + 1
        chunks.sort()
        if ended:
            end = chunks[-1][0] + 1
            payload = b"".join(record(1, 5, end, NO_TID, struct.pack("<IQ", cpu, count))
                               for cpu, count in counts.items() if cpu != NO_CPU)
            payload += record(1, 4, end, NO_TID, struct.pack("<I", len(counts) - 1))
            chunks.append((end, False, NO_CPU, counts[NO_CPU], end, 0, payload))
        packets, horizon = [], MASK
        for _, _, cpu, sequence, begin, dropped, payload in reversed(chunks):
            horizon = min(horizon, begin)
            packets.append((cpu, packet(payload, trace=self.id, cpu=cpu, sequence=sequence,
                                        begin=begin, horizon=horizon if horizons else START,
                                        dropped=dropped, **header)))
        return packets[::-1]

    def bytes(self, **options):
        return b"".join(data for _, data in self.packets(**options))


def ticks(count, cpus=(0, 1), **options):
    """Events numbered from 0 in time order, dealt to the CPUs in turn."""
    trace = Trace(**options)
    trace.task(10, "clock")
    for n in range(count):
        trace.event("tick", 1000 + 10 * n, cpu=cpus[n % len(cpus)], n=n)
    return trace
