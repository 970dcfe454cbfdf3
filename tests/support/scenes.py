"""Made-up I/O for tests of the analysis, with every time known to the nanosecond."""

from .writer import Trace

PREAD = 17
RUNNABLE, SLEEPING, UNINTERRUPTIBLE = 0, 1, 2
HARDIRQ = 2
TRANSFER = "device:UINT32:device op:UINT8 flags:UINT8 sector:UINT64 bytes:UINT32"
EVENTS = {
    "ioscheduler.elv_next_request": (4, 1, f"request:UINT64 {TRANSFER} bio:UINT64"),
    "ioscheduler.elv_completed_request":
        (4, 3, f"request:UINT64 {TRANSFER} remaining:UINT32 error:INT16"),
    "tskdispatch.ctxswitch": (5, 1, "prev_state:UINT8 iowait:UINT8 next_tid:UINT32"),
    "tskdispatch.wakeup": (5, 3, "target_tid:UINT32 woken_by:UINT64:stack"),
    "block.queue": (11, 1, f"bio:UINT64 {TRANSFER}"),
    "block.getrq": (11, 3, "bio:UINT64"),
    "block.requeue": (11, 9, "request:UINT64"),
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

    def switch(self, ts, leaves, comes, state=RUNNABLE, iowait=0, cpu=0):
        self.event("tskdispatch.ctxswitch", ts, tid=leaves, cpu=cpu, prev_state=state,
                   iowait=iowait, next_tid=comes)

    def wake(self, ts, target, by=None, cpu=0, stack=0):
        self.event("tskdispatch.wakeup", ts, tid=by or 0, cpu=cpu, context=0 if by else HARDIRQ,
                   target_tid=target, woken_by=stack)

    def io(self, number, tid, queued, issued, done, cpu=0, error=0):
        """`issued` may be several times, for retries. The request's id is also the bio's."""
        transfer = {"device": self.disk, "sector": 8, "bytes": 4096}
        self.event("block.queue", queued, tid=tid, cpu=cpu, bio=number, **transfer)
        self.event("block.getrq", queued, tid=tid, cpu=cpu, bio=number)
        for attempt, ts in enumerate(issued if isinstance(issued, list) else [issued]):
            if attempt:
                self.event("block.requeue", ts - 1, tid=0, cpu=cpu, request=number)
            self.event("ioscheduler.elv_next_request", ts, tid=0, cpu=cpu, request=number,
                       bio=number, **transfer)
        self.event("ioscheduler.elv_completed_request", done, tid=0, cpu=cpu, context=HARDIRQ,
                   request=number, error=error, **transfer)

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
    for ts, text in enumerate(AWKWARD_TEXTS):
        trace.event("table", ts + 1, order=2**64 - 1, Select=-2**63, select=text,
                    **{"a-b": text and text[:40]})
    trace.event("pg_class", 100, tid=99, added=b"\0\xff'")
    trace.event("table.local", 101)
    return trace
