"""Made-up traces with stacks and samples. A frame is FUNCTION@FILE:LINE, or with its kind first."""

import struct

from .programs import MS
from .scenes import FUTEX, NANOSLEEP, SLEEPING, Scene
from .writer import START, X86_64, text

KINDS = {"": 0, "library": 1, "runtime": 2}
PERIOD = 10 * MS


class Sampled(Scene):
    """Threads 10 and up are of one process, have these names, and each has a CPU."""

    def __init__(self, *names):
        super().__init__(comm=names[0])
        self.frames, self.call_stacks = {}, {}
        self.control(30, struct.pack("<QQ", MS, 0))
        for tid, name in enumerate(names, start=10):
            self.task(tid, name, pid=10)
            self.switch(0, 0, tid, cpu=tid - 10)
            self.call(NANOSLEEP, 10, 20, tid=tid, cpu=tid - 10)

    def frame(self, written):
        if written not in self.frames:
            self.frames[written] = 64 + len(self.frames)
            kind, _, place = written.rpartition("=")
            function, _, line = place.partition("@")
            file, _, number = line.partition(":")
            self.control(43, struct.pack("<QBI", self.frames[written], KINDS[kind],
                                         int(number or 0)) + text(function) + text(file))
        return self.frames[written]

    def call_stack(self, frames):
        """They have spaces between, and the innermost is first."""
        if frames not in self.call_stacks:
            self.call_stacks[frames] = len(self.call_stacks) + 1
            packed = b"".join(struct.pack("<Q", self.frame(frame)) for frame in frames.split())
            self.control(32, struct.pack("<Q", self.call_stacks[frames]) + text(packed))
        return self.call_stacks[frames]

    def sample(self, ts, frames, tid=10, on_cpu=True, kernel="", period=PERIOD):
        self.control(41, struct.pack("<IBQQQQ", tid, on_cpu, self.call_stack(frames),
                                     self.stack(kernel), START + ts, period), tid - 10, ts)

    def compute(self, since, until, frames, **options):
        for ts in range(since + PERIOD // 2, until, PERIOD):
            self.sample(ts, frames, **options)

    def wait(self, since, until, frames=None, call=NANOSLEEP, tid=10, by=None):
        self.sleep(since, until, tid, SLEEPING, cpu=tid - 10, by=by,
                   waker_cpu=by and by - 10)
        if frames:
            self.control(33, struct.pack("<IHQ", tid, X86_64 | call, self.call_stack(frames)),
                         tid - 10, until + 5)
        self.call(call, since - 10, until + 10, tid=tid, cpu=tid - 10)

    def wait_for_gil(self, since, until, holder, frames=None, tid=10, by=None):
        self.control(42, struct.pack("<II", tid, holder), tid - 10, since - 1)
        self.wait(since, until, frames, FUTEX, tid, by)


def behind_the_gil():
    """`request` asks for it every 5 ms. `first` lets it go to `second`, which lets it go."""
    scene, asks = Sampled("request", "first", "second"), "handle@app.py:9"
    for since in range(MS, 400 * MS, 5 * MS):
        scene.wait_for_gil(since, since + 5 * MS - 100, 11 if since < 300 * MS else 12, asks)
    scene.wait_for_gil(401 * MS, 402 * MS, 12, asks, by=12)
    scene.compute(MS, 301 * MS, "parse@app.py:3", tid=11)
    scene.compute(301 * MS, 401 * MS, "render@app.py:6", tid=12)
    return scene
