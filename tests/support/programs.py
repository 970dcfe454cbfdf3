"""Made-up programs of several tasks, whose critical path is known to the nanosecond."""

import collections
import struct

from .scenes import (DEAD, FLOCK, FUTEX, NANOSLEEP, PREAD, READ, SLEEPING, WAIT4, WRITE,
                     Scene)
from .writer import START, X86_64

MS = 10**6
EXIT, EXIT_GROUP = 60, 231
PRIVATE_WAIT = 128
CLIENT, SERVER = 1, 2
COMMAND = 100


class Task:
    """It has a CPU of its own, and `at` is how far it has got. `path` is its critical path so far,
    by (the names of those who waited, the name at the end, cause)."""

    def __init__(self, scene, tid, name, pid, at):
        self.scene, self.tid, self.name, self.pid, self.at = scene, tid, name, pid, at
        self.path = collections.Counter()

    def event(self, event, **fields):
        self.scene.event(event, self.at, tid=self.tid, cpu=self.tid, **fields)

    def spend(self, ns, cause):
        self.at += ns
        self.path[(), self.name, cause] += ns
        return self

    def compute(self, ns):
        return self.spend(ns, "running")

    def block(self, call, **fields):
        self.compute(10).event("syscall.entry", name=X86_64 | call, **fields)
        self.call = call
        self.compute(10).event("tskdispatch.ctxswitch", prev_state=SLEEPING, next_tid=0)
        return self

    def resume(self):
        """A nanosecond after its wake-up."""
        self.spend(1, "runqueue").scene.switch(self.at, 0, self.tid, cpu=self.tid)
        self.compute(10).event("syscall.return", name=X86_64 | self.call)
        return self

    def time_out(self, ns):
        self.spend(ns, "sleep").scene.wake(self.at, self.tid, cpu=self.tid)
        return self.resume()

    def pause(self, ns):
        return self.block(NANOSLEEP).time_out(ns)

    def read_disk(self, ns):
        scene = self.scene
        self.compute(10).event("syscall.entry", name=X86_64 | PREAD, file=scene.data)
        self.call = PREAD
        scene.io(self.tid, self.tid, self.at, self.at, self.at + ns, cpu=self.tid, sector=self.tid)
        self.event("tskdispatch.ctxswitch", prev_state=2, iowait=1, next_tid=0)
        self.spend(ns, "device").scene.wake(self.at, self.tid, cpu=self.tid)
        return self.resume()

    def start(self, name, is_thread=False):
        scene = self.scene
        tid = scene.new_tid()
        child = Task(scene, tid, name, self.pid if is_thread else tid, self.compute(10).at)
        scene.task(tid, name, child.pid, 1 if is_thread else self.pid, START + self.at, self.at - 1)
        self.event("process.fork", child_tid=tid, child_pid=child.pid)
        scene.wake(self.at, tid, by=self.tid, cpu=self.tid)
        child.spend(1, "runqueue")
        scene.switch(child.at, 0, tid, cpu=tid)
        child.parents_path = self.path.copy()
        return child

    def wake(self, other, **stacks):
        assert self.at > other.at
        self.scene.wake(self.at, other.tid, by=self.tid, cpu=self.tid, **stacks)
        other.at = self.at

    def take_over(self, path):
        for (via, *rest), ns in path.items():
            self.path[(self.name, *via), *rest] += ns

    def exit(self, signal=None, waiter=None, call=EXIT_GROUP):
        """`waiter` is asleep, and is woken. Its path is then this task's, from where it began."""
        self.compute(10).event("syscall.entry", name=X86_64 | call)
        self.compute(10).event("process.exit", signal=signal)
        if waiter:
            self.compute(10).wake(waiter)
            waiter.path = self.parents_path.copy()
            waiter.take_over(self.path)
            waiter.resume()
        self.compute(10).event("tskdispatch.ctxswitch", prev_state=DEAD, next_tid=0)
        return self

    def wait_for(self, *children):
        """They exit now. Those that were done before it came to wait are only reaped."""
        for child in sorted(children, key=lambda child: child.at):
            if child.at <= self.at + 100:
                child.exit()
                self.compute(200)
            else:
                child.exit(waiter=self.block(WAIT4))
        return self

    def sleep_on(self, word, has_timeout=False, value=0):
        self.scene.control(19, struct.pack("<IIIBQIIB", self.tid, PRIVATE_WAIT, value, 0, word,
                                           self.tid, 0, has_timeout), self.tid, self.at + 15)
        self.compute(10).event("syscall.entry", name=X86_64 | FUTEX)
        self.call = FUTEX
        self.compute(10).event("tskdispatch.ctxswitch", prev_state=SLEEPING, next_tid=0)
        return self

    def join(self, thread):
        thread.exit(waiter=self.sleep_on(thread.tid), call=EXIT)
        return self

    def wait_while(self, other, work):
        """It is asleep. The other task, which it has not started, does the work and wakes it."""
        other.compute(self.at - other.at).path.clear()
        work(other)
        other.compute(10).wake(self)
        self.take_over(other.path)
        return self.resume()

    def lock_file(self, holder, work):
        file = self.scene.file(1000 + holder.tid, f"/lock{holder.tid}", self.scene.disk)
        return self.block(FLOCK, file=file).wait_while(holder, work)

    def ask(self, server, work):
        own, its = 1000 + 2 * server.tid, 1001 + 2 * server.tid
        self.scene.socket(own, CLIENT, "127.0.0.1", 80, server.tid)
        self.scene.call(WRITE, self.at + 1, self.at + 2, ret=1, tid=self.tid, cpu=self.tid,
                        file=own)
        self.scene.socket(its, SERVER, "127.0.0.1", server.tid, 80)
        return self.block(READ, file=own).wait_while(server, work)


class Program(Scene):
    """The trace of a command, which is `main`."""

    def __init__(self, name="make"):
        super().__init__(target=COMMAND, records_per_packet=200)
        self.tids = COMMAND
        self.describe("process.execve", "old_tid:UINT32 path:TEXT", 3, 2)
        self.describe("process.fork", "child_tid:UINT32 child_pid:UINT32", 3, 3)
        self.describe("process.exit", "present:PRESENT code:UINT8? signal:UINT8?", 3, 4)
        self.need("syscall.entry")
        self.need("syscall.return")
        self.task(COMMAND, name)
        self.main = Task(self, COMMAND, name, COMMAND, 1000)
        self.switch(900, 0, COMMAND, cpu=COMMAND)
        self.main.event("process.execve", old_tid=COMMAND, path=f"/bin/{name}")

    def new_tid(self):
        self.tids += 1
        return self.tids

    def stranger(self, name):
        """A process that was computing before the trace began."""
        tid = self.new_tid()
        self.task(tid, name)
        self.switch(1, 0, tid, cpu=tid)
        return Task(self, tid, name, tid, 1)

    def refuse(self, task, holder):
        """The task is refused a lock on /data."""
        task.compute(10)
        self.control(35, struct.pack("<BIQBBIBQI", 3, task.tid, 1, 7, 1, holder.pid, 0,
                                     self.data, 0),
                     task.tid, task.at)

    def finish(self):
        self.main.exit()
        return self


def path_of(report):
    """As a task has it. The rows must add up to the subject's clock, and come longest first."""
    rows, path = report["critical_path"], collections.Counter()
    assert sum(row["ns"] for row in rows) == report["subject"]["ns"]
    assert [row["ns"] for row in rows] == sorted((row["ns"] for row in rows), reverse=True)
    for row in rows:
        path[tuple(hop["comm"] for hop in row["via"]), row["comm"], row["cause"]] += row["ns"]
    return path
