"""Made-up runs of many operations, for comparisons, budgets and the reports."""

import random
import struct

from .scenes import FSYNC, UNINTERRUPTIBLE, Scene
from .writer import X86_64, text

MS = 10**6
SECOND = 10**9


class Run(Scene):
    """The task db commits to /data on sda. `at` is how far the run has got."""

    def __init__(self, tid=10, seed=1, **options):
        super().__init__(records_per_packet=200, **options)
        self.tid, self.at, self.random = tid, 1000, random.Random(seed)
        self.task(tid, options.get("comm", "db"))
        self.call_stacks = {}

    def commit(self, device=MS, queue=0, behind=20, call=FSYNC, tid=None, stack=None, pause=MS,
               disk=None, file=None):
        """Takes 200 ns more than its two waits."""
        tid, disk, queued = tid or self.tid, disk or self.disk, self.at + 100
        done = queued + queue + device
        if queue:
            self.io(2, behind, self.at, self.at, queued + queue - 1, cpu=1, device=disk)
        self.io(1, tid, queued, queued + queue, done, device=disk)
        self.sleep(queued, done, tid=tid, iowait=1)
        if stack:
            self.user_stack(done + 50, tid, call, stack)
        self.call(call, self.at, done + 100, tid=tid, file=file or self.data)
        self.at = done + 100 + pause
        return self

    def commits(self, count, device=MS, **options):
        """Their times at the device vary by half."""
        for _ in range(count):
            self.commit(int(device * self.random.uniform(0.5, 1.5)), **options)
        return self

    def hang(self, ns, tid=None, call=FSYNC):
        """Until the end of the trace."""
        tid = tid or self.tid
        self.enter(self.at, call, tid=tid, file=self.data)
        self.io(1000 + tid, tid, self.at + 100, self.at + 100, None)
        self.switch(self.at + 100, tid, 0, UNINTERRUPTIBLE, iowait=1)
        self.last_until(self.at + ns)
        return self

    def user_stack(self, ts, tid, call, offsets):
        """Its frames are those offsets in /bin/db, innermost first."""
        if not self.call_stacks:
            self.control(30, struct.pack("<QQ", MS, 0))
            self.control(14, struct.pack("<IIQ", 1, tid, 5) + text(bytes(20)) + text("/no/db"))
        if offsets not in self.call_stacks:
            self.call_stacks[offsets] = len(self.call_stacks) + 1
            self.control(32, struct.pack("<Q", self.call_stacks[offsets]) + text(
                b"".join(struct.pack("<Q", 1 << 32 | offset) for offset in offsets)))
        self.control(33, struct.pack("<IHQ", tid, X86_64 | call, self.call_stacks[offsets]), 0, ts)
