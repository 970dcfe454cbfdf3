"""Made-up I/O for tests of the analysis, with every time known to the nanosecond."""

import collections
import struct

from .writer import NO_CPU, START, X86_64, Trace, text

READ, WRITE, POLL, PREAD, PWRITE, NANOSLEEP, CONNECT, WAIT4, FLOCK, FSYNC, FUTEX = \
    0, 1, 7, 17, 18, 35, 42, 61, 73, 74, 202
RUNNABLE, SLEEPING, UNINTERRUPTIBLE, STOPPED, DEAD = 0, 1, 2, 3, 4
SOFTIRQ, HARDIRQ = 1, 2
KTHREADD = 2
TRANSFER = "device:UINT32:device op:UINT8 flags:UINT8 sector:UINT64 bytes:UINT32"
SUBMISSION = f"bio:UINT64 {TRANSFER} file:UINT64:file cgroup:UINT64:cgroup"
END = "flags:UINT16 connection:UINT64 received:UINT32 sent:UINT32 present:PRESENT origin:UINT64?"
NAMED_END = f"{END} local_port:UINT16 port:UINT16 local_address:TEXT address:TEXT"
EVENTS = {
    "ioscheduler.elv_next_request": (4, 1, f"request:UINT64 {TRANSFER} bio:UINT64"),
    "ioscheduler.elv_completed_request":
        (4, 3, f"request:UINT64 {TRANSFER} remaining:UINT32 error:INT16"),
    "tskdispatch.ctxswitch": (5, 1, "prev_state:UINT8 iowait:UINT8 next_tid:UINT32"),
    "tskdispatch.wakeup": (5, 3, "target_tid:UINT32 slept_in:UINT64:stack woken_by:UINT64:stack"),
    "block.queue": (11, 1, SUBMISSION),
    "block.getrq": (11, 3, "bio:UINT64"),
    "block.requeue": (11, 9, "request:UINT64"),
}
# These are described only in the scenes that have them.
RARER_EVENTS = {
    "pagefault": (7, 1, ""),
    "pagefault_end": (7, 2, "major:UINT8 retry:UINT8 file:UINT64:file"),
    "block.throttle": (11, 2, SUBMISSION),
    "block.merge": (11, 4, "bio:UINT64"),
    "block.split": (11, 5, f"bio:UINT64 {TRANSFER} parent:UINT64"),
    "block.remap": (11, 6, f"bio:UINT64 {TRANSFER} from_device:UINT32:device from_sector:UINT64"),
    "block.member": (11, 7, "request:UINT64 bio:UINT64"),
    "block.complete": (11, 10, "bio:UINT64 device:UINT32:device error:INT16"),
    "block.suspend": (11, 11, "device:UINT32:device"),
    "block.resume": (11, 12, "device:UINT32:device"),
    "journal.start": (12, 1, "device:UINT32:device"),
    "journal.end": (12, 2, "device:UINT32:device"),
    "journal.flush": (12, 3, "file:UINT64:file"),
    "writeback.dirty": (13, 1, "file:UINT64:file"),
    "async.submit": (14, 1, "io:UINT64 interface:UINT8 op:UINT8 file:UINT64:file flags:UINT8"),
    "async.complete": (14, 2, "io:UINT64 ret:INT64:errno"),
    "lock.wait": (15, 1, "present:PRESENT task_tid:UINT32 lock_id:UINT64 kind:UINT8 guards:UINT8 "
                         "holder_tid:UINT32? shared:UINT8 file:UINT64?:file device:UINT32?:device"),
    "lock.end": (15, 2, "lock_id:UINT64"),
    "memory.reclaim": (16, 1, "kind:UINT8 cgroup:UINT64:cgroup limit_bytes:UINT64"),
    "memory.reclaim_end": (16, 2, ""),
    "memory.refault": (16, 3, "bio:UINT64 evictor_tid:UINT32"),
    "quota.throttle": (17, 1, "task_tid:UINT32 cgroup:UINT64:cgroup quota_us:UINT64 "
                              "period_us:UINT32 until:UINT64"),
    "interrupt.time": (18, 1, "kind:UINT8 present:PRESENT number:UINT32? ns:UINT64"),
    "interrupt.delivery": (18, 2, "target_tid:UINT32"),
    "tcp.connect": (19, 1, "file:UINT64:file port:UINT16 address:TEXT"),
    "tcp.retransmit": (19, 2, "file:UINT64:file"),
    "sunrpc.begin": (20, 1, "rpc:UINT64 version:UINT32 program:TEXT proc:TEXT server:TEXT"),
    "sunrpc.transmit": (20, 2, "rpc:UINT64 xid:UINT32"),
    "sunrpc.end": (20, 3, "rpc:UINT64 round_trip_ns:UINT64"),
    "sunrpc.serve": (20, 4, "xid:UINT32"),
    "sunrpc.reply": (20, 5, "xid:UINT32"),
    "nfs.write": (21, 2, "rpc:UINT64 file:UINT64:file"),
    "failure.signal": (23, 1, "signal:UINT8:signal target_tid:UINT32 by_kernel:UINT8"),
    "failure.oom": (23, 2, "present:PRESENT cgroup:UINT64?:cgroup limit_bytes:UINT64 "
                           "user_tid:UINT32? user_bytes:UINT64 target_tid:UINT32"),
    "failure.drop": (23, 4, "reason:UINT8 transport:UINT8 source_port:UINT16 port:UINT16"),
    "freezer.freeze": (24, 1, "cgroup:UINT64:cgroup"),
    "work.start": (25, 1, "present:PRESENT owner_tid:UINT32?"),
    "socket.state": (27, 1, END),
    "socket.arrive": (27, 2, END),
    "socket.read": (27, 3, NAMED_END),
    "socket.send": (27, 4, NAMED_END),
}


class Scene(Trace):
    """Task 10 reads /data from sda. Task 20 is a neighbour."""

    def __init__(self, comm="db", path="/data", **options):
        super().__init__(**options)
        for name, (group, hook, fields) in EVENTS.items():
            self.describe(name, fields, group, hook)
        self.task(10, comm)
        self.task(20, "backup")
        self.disk = self.device(8, 0, "sda", "mq-deadline")
        self.data = self.file(99, path, self.disk)
        self.stacks = {"": 0}

    def need(self, name):
        if name in RARER_EVENTS and name not in self.types:
            group, hook, fields = RARER_EVENTS[name]
            self.describe(name, fields, group, hook)
        super().need(name)

    def stack(self, functions):
        """The id of a kernel stack, from its functions with spaces between."""
        if functions not in self.stacks:
            self.stacks[functions] = len(self.stacks) + 1
            self.control(12, struct.pack("<Q", self.stacks[functions]) +
                         text(functions.replace(" ", ";") + ";"))
        return self.stacks[functions]

    def cgroup(self, number, path):
        self.control(13, struct.pack("<Q", number) + text(path))
        return number

    def note(self, ts, tid, state=UNINTERRUPTIBLE, iowait=0, since=None, slept_in="", call=None,
             entered=None, file=None):
        """How the recorder found a traced thread."""
        self.need("syscall.entry")
        self.need("syscall.return")
        optional = (since is not None and START + since, self.stack(slept_in),
                    call is not None and X86_64 | call, entered is not None and START + entered,
                    file or 0)
        present = sum(bool(value) << bit for bit, value in enumerate(optional))
        self.control(18, struct.pack("<BIBBBQQHQQ", present, tid, 1, state, iowait, *optional),
                     ts=ts)

    def futex(self, ts, tid, operation, value, on_stack=0):
        self.control(19, struct.pack("<IIIB", tid, operation, value, on_stack), ts=ts)

    def mutex(self, ts, tid, lock, holder, local_tid=None):
        """The thread is about to sleep on a mutex of glibc."""
        self.control(19, struct.pack("<IIIBQII", tid, 128, 2, 0, lock, local_tid or tid, holder),
                     ts=ts)

    def socket(self, file, role, address=None, port=0, local_port=0, peer=0, local_address=None,
               network=0):
        self.file(file, f"socket:[{file}]", kind=12)
        self.control(26, struct.pack("<QQBHH", file, peer, role, local_port, port) + text(address) +
                     (text(local_address) + struct.pack("<I", network) if network else b""))
        return file

    def join(self, tid, path):
        self.control(20, struct.pack("<IQ", tid, self.cgroup(100 + tid, path)))

    def mapped(self, minor, alias):
        number = self.device(253, minor, f"dm-{minor}", depth=0)
        self.control(21, struct.pack("<I", number) + text(alias))
        return number

    def last_until(self, ts):
        self.control(10, text(""), NO_CPU, ts - 1)

    def enter(self, ts, number, tid=10, cpu=0, **arguments):
        self.event("syscall.entry", ts, tid=tid, cpu=cpu, name=X86_64 | number, **arguments)
        self.need("syscall.return")

    def leave(self, ts, number, ret=0, tid=10, cpu=0):
        self.need("syscall.entry")
        self.event("syscall.return", ts, tid=tid, cpu=cpu, name=X86_64 | number, ret=ret)

    def switch(self, ts, leaves, comes, state=RUNNABLE, iowait=0, cpu=0):
        self.event("tskdispatch.ctxswitch", ts, tid=leaves, cpu=cpu, prev_state=state,
                   iowait=iowait, next_tid=comes)

    def wake(self, ts, target, by=None, cpu=0, slept_in="", woken_by=""):
        self.event("tskdispatch.wakeup", ts, tid=by or 0, cpu=cpu, context=0 if by else HARDIRQ,
                   target_tid=target, slept_in=self.stack(slept_in), woken_by=self.stack(woken_by))

    def sleep(self, since, until, tid=10, state=UNINTERRUPTIBLE, iowait=0, cpu=0, waker_cpu=None,
              **wakeup):
        """Leaves its CPU idle, and has it back as soon as it is woken."""
        self.switch(since, tid, 0, state, iowait, cpu)
        self.wake(until, tid, cpu=cpu if waker_cpu is None else waker_cpu, **wakeup)
        self.switch(until + (waker_cpu is not None), 0, tid, cpu=cpu)

    def request(self, number, issued, done, cpu=0, error=0, **transfer):
        """Carries the bio with the same id. `issued` may be several times, for retries."""
        transfer = {"device": self.disk, "sector": 8, "bytes": 4096} | transfer
        for attempt, ts in enumerate(issued if isinstance(issued, list) else [issued]):
            if attempt:
                self.event("block.requeue", ts - 1, tid=0, cpu=cpu, request=number)
            self.event("ioscheduler.elv_next_request", ts, tid=0, cpu=cpu, request=number,
                       bio=number, **transfer)
        if done:
            self.event("ioscheduler.elv_completed_request", done, tid=0, cpu=cpu, context=HARDIRQ,
                       request=number, error=error, **transfer)

    def bio(self, event, ts, number, tid=10, cpu=0, **fields):
        self.event(f"block.{event}", ts, tid=tid, cpu=cpu, bio=number,
                   **{"device": self.disk, "sector": 8, "bytes": 4096} | fields)

    def io(self, number, tid, queued, issued, done, cpu=0, error=0, placed=None, **fields):
        self.bio("queue", queued, number, tid, cpu, **fields)
        self.bio("getrq", placed or queued, number, tid, cpu)
        self.request(number, issued, done, cpu, error, **fields)

    def read(self, start, queue=0, device=1000, runqueue=50, retry=0, error=0):
        """Runs for 100 ns, waits, and runs for 100 more. Returns when it ends."""
        issued = start + 100 + queue
        done = issued + retry + device
        self.io(1, 10, start + 100, [issued, issued + retry] if retry else issued, done,
                error=error)
        self.switch(start + 100, 10, 20, UNINTERRUPTIBLE, iowait=1)
        self.wake(done, 10)
        self.switch(done + runqueue, 20, 10)
        self.call(PREAD, start, done + runqueue + 100, ret=error or 4096, fd=3, file=self.data)
        return done + runqueue + 100


def waits_of(b2a, scene, tid=10, keys="cause resource culprit"):
    """Those keys and the time, for each blame of the thread's waits; longest first."""
    sums = collections.Counter()
    for operation in b2a.report("--tid", tid, scene)["slowest"]:
        assert sum(share["ns"] for share in operation["causes"]) == operation["dur"]
        for share in operation["causes"]:
            if share["cause"] != "running" and not share["is_idle"]:
                sums[tuple(map(share.get, keys.split()))] += share["ns"]
    return [(*blame, ns) for blame, ns in sums.most_common()]


AWKWARD_TEXTS = [b"it's \"so\"; -- \\", b"\xff\xfe\0\\x41", b"a\tb\r\nc\x1a", b"\\N", b"NULL", b"",
                 b"\\.", "\U0001F600é ".encode(), b"=1+1", b"'; DROP TABLE traces; $$ /*",
                 b"\xff" * 30000, None]


def awkward(**options):
    """Every name and value that SQL, CSV or a viewer might choke on."""
    trace = Trace(host="o'host", **options)
    trace.task(10, b"\xff'\n\\")
    trace.describe("table", "order:UINT64 Select:INT64 select:TEXT ts:INT8 xmin:INT8 a-b:BYTES")
    trace.describe("pg_class", "db_row_id:INT8")
    trace.describe("table.local", "")
    for ts, value in enumerate(AWKWARD_TEXTS):
        trace.event("table", ts + 1, order=2**64 - 1, Select=-2**63, select=value,
                    **{"a-b": value and value[:40]})
    trace.event("pg_class", 100, tid=99, added=b"\0\xff'")
    trace.event("table.local", 101)
    return trace
