"""Writes traces in the two layouts of the original LKET."""

import struct

SECOND = 10**9
EPOCH = 1_150_000_000 * SECOND
CODES = {"INT8": "b", "INT16": "h", "INT32": "i", "INT64": "q"}


class OriginalTrace:
    """`frames` are (cpu, bytes), in sequence. Times are nanoseconds after EPOCH."""

    def __init__(self, year, order="<", header_cpu=0, clock=2, khz=2_000_000):
        self.year, self.order, self.clock, self.khz = year, order, clock, khz
        self.frames, self.types = [], {}
        self.frame(header_cpu, self.pack("IH4B", 0xAEFCDB6B, 4, 1, 1, 2, 64) if year == 2006 else
                   self.pack("IH5BI", 0xAEFCDB6B, 9, 1, 1, 2, clock, 64, khz))

    def pack(self, codes, *values):
        return struct.pack(self.order + codes, *values)

    def frame(self, cpu, payload):
        sequence = self.pack("I", len(self.frames) + 1)
        self.frames.append((cpu, sequence + payload + b"\0" if self.year == 2006 else
                            sequence + self.pack("I", len(payload)) + payload))

    def record(self, group, hook, ns, system, user=b"", cpu=0, pid=42, tid=43, total=None):
        ns += EPOCH
        if self.year == 2006:
            head = self.pack("BB5IB", group, hook, ns // SECOND, ns % SECOND // 1000, pid, 1, tid,
                             cpu)
        else:
            time = {1: ns * self.khz // 10**6, 2: ns // 1000, 3: ns}[self.clock]
            head = self.pack("3Q", time, tid << 32 | pid,
                             1 << 32 | group << 24 | hook << 16 | cpu << 8)
        size = len(head + system)
        return self.pack("HH", size + len(user) if total is None else total, size) + head + \
            system + user

    def describe(self, name, group, hook, types="", names="", user_types="", user_names=""):
        def send(kind, *strings):
            self.frame(0, self.record(1, kind, 0, bytes([group, hook]) + b"".join(
                string.encode() + b"\0" for string in strings if string)))

        self.types[name] = (group, hook, types, user_types)
        if self.year == 2007:
            send(5, name)
        send(1, types, names)
        if user_types:
            send(2 if self.year == 2006 else 3, user_types, user_names)

    def encode(self, types, values):
        return b"".join(value.encode() + b"\0" if kind == "STRING" else
                        self.pack(CODES[kind], value)
                        for kind, value in zip(types.split(":"), values))

    def event_record(self, name, ns, *values, user=(), **options):
        group, hook, types, user_types = self.types[name]
        return self.record(group, hook, ns, self.encode(types, values),
                           self.encode(user_types, user), **options)

    def event(self, name, ns, *values, cpu=0, **options):
        self.frame(cpu, self.event_record(name, ns, *values, cpu=cpu, **options))

    def files(self):
        return [b"".join(data for cpu, data in self.frames if cpu == wanted)
                for wanted in sorted({cpu for cpu, _ in self.frames})]


def sample(year, *arguments, **options):
    trace = OriginalTrace(year, *arguments, **options)
    trace.describe("syscall.entry", 2, 1, "STRING", "syscall", "INT32:STRING", "uid:who")
    trace.describe("syscall.return", 2, 2, "STRING", "syscall")
    trace.describe("process.snapshot", 3, 1, "INT32:STRING", "pid:name")
    trace.describe("process.execve", 3, 2, "STRING", "path")
    trace.describe("process.fork", 3, 3, "INT32", "pid")
    trace.describe("tskdispatch.cpuidle", 5, 2)
    # The hooks of 2007 have other numbers.
    trace.describe("pagefault", 7, 1 if year == 2006 else 9, "INT64:INT8:INT16", "addr:write:odd")
    trace.event("process.snapshot", 0, 42, "cat", pid=7, tid=7)
    trace.event("syscall.entry", SECOND + 5000, "read", user=(-2, "me"))
    trace.event("pagefault", SECOND + 6000, 0x1122334455667788, 1, -300, cpu=1)
    trace.event("syscall.return", SECOND + 9000, "read", cpu=1)
    trace.event("process.fork", 2 * SECOND, 50, cpu=2)
    trace.event("process.execve", 3 * SECOND, "/bin/ls", pid=50, tid=50)
    trace.event("tskdispatch.cpuidle", 4 * SECOND, pid=50, tid=50, cpu=2)
    return trace
