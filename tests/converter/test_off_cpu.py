"""Time off CPU by stack, on made-up traces."""

import pytest

from support.scenes import DEAD, RUNNABLE, SLEEPING, Scene

MS = 1_000_000
ZOMBIE = 0x20


class Switches(Scene):
    """With the tracepoint, whose stacks were asked for, and perhaps our own event before it."""

    def __init__(self, twice=False):
        super().__init__()
        self.twice = twice
        self.describe("sched:sched_switch", "prev_state:UINT64 next_pid:UINT32 "
                                            "kernel:UINT64:stack user:STACK:code")

    def change(self, ms, leaves, comes, stack="", state=SLEEPING, cpu=0):
        if self.twice:
            self.switch(ms * MS - 1, leaves, comes, DEAD if state == ZOMBIE else state, cpu=cpu)
        self.event("sched:sched_switch", ms * MS, tid=leaves, cpu=cpu, prev_state=state,
                   next_pid=comes, kernel=self.stack(stack))


def off_cpu(b2a, scene, *options):
    return b2a.run("-F", "folded", "--weight", "off-cpu", *options, scene).splitlines()


@pytest.mark.parametrize("twice", [False, True])
def test_from_switch_to_switch(b2a, twice):
    scene = Switches(twice)
    scene.change(1, 10, 20, "nap")
    scene.change(151, 0, 10, cpu=1)
    scene.change(160, 10, 0, "preempted", RUNNABLE, cpu=1)
    scene.change(165, 20, 10)
    assert off_cpu(b2a, scene) == [f"db;nap_[k] {150 * MS}", f"db;preempted_[k] {5 * MS}"]
    assert not b2a.warnings


@pytest.mark.parametrize("options", [(), ("--comm", "db")])
@pytest.mark.parametrize("twice", [False, True])
def test_a_missing_switch_loses_only_what_is_uncertain(b2a, twice, options):
    scene = Switches(twice)
    scene.change(1, 10, 0, "long")
    scene.change(148, 0, 20, cpu=1)  # and from 20 to 10, which is not reported
    scene.change(150, 0, 30)
    scene.change(152, 10, 0, "short", cpu=1)
    scene.change(202, 0, 10, cpu=1)
    assert off_cpu(b2a, scene, *options) == \
        [f"db;long_[k] {147 * MS}", f"db;short_[k] {50 * MS}"]
    assert "lacks 1 switch back to a thread, so up to 4.0ms of time off CPU" in b2a.warnings


def test_nothing_is_sure_where_the_cpu_has_not_switched_since(b2a):
    scene = Switches()
    scene.change(1, 0, 20, cpu=1)
    scene.change(2, 10, 0, "long")
    scene.change(152, 10, 0, "short", cpu=1)
    scene.change(202, 0, 10, cpu=1)
    assert off_cpu(b2a, scene) == [f"db;short_[k] {50 * MS}"]
    assert "up to 150.0ms" in b2a.warnings


def test_the_stack_of_a_wakeup_serves_too(b2a):
    scene = Scene()
    scene.switch(1 * MS, 10, 0, SLEEPING)
    scene.wake(100 * MS, 10, slept_in="nap")
    scene.switch(101 * MS, 0, 20)
    scene.switch(103 * MS, 10, 0, SLEEPING)
    assert off_cpu(b2a, scene) == [f"db;nap_[k] {100 * MS}"]
    assert "up to 2.0ms" in b2a.warnings


def test_a_thread_that_exited_does_not_come_back(b2a):
    scene = Switches()
    scene.change(1, 10, 0, "exit", ZOMBIE)
    scene.task(10, "later", started=2, ts=50 * MS)
    scene.change(100, 0, 10)
    scene.change(101, 10, 0, "nap")
    scene.change(111, 0, 10)
    assert off_cpu(b2a, scene) == [f"later;nap_[k] {10 * MS}"]
    assert not b2a.warnings
