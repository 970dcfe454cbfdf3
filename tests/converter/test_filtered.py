"""Traces of which a script has left events out, and what it printed."""

import os
import pty
import struct
import subprocess

from support.scenes import PREAD, PWRITE, UNINTERRUPTIBLE, Scene
from support.writer import START, text

SECOND = 10**9
ENTRY, RETURN, COMPLETION, SWITCH = (2, 1), (2, 2), (4, 3), (5, 1)


def omit(scene, ts, event, tid=10):
    scene.control(27, struct.pack("<BBI", *event, tid), 0, ts)


def switch_recording(scene, ts, stopped):
    scene.control(28, struct.pack("<BQ", stopped, START + ts), 0, ts)


def test_a_call_whose_return_is_left_out_is_not_stuck(b2a):
    scene = Scene()
    scene.enter(1000, PREAD, file=scene.data)
    omit(scene, 2000, RETURN)
    scene.switch(3000, 10, 0, UNINTERRUPTIBLE, iowait=1)
    scene.last_until(10 * SECOND)
    report = b2a.report(scene)
    assert report["stuck"] == report["slowest"] == []
    assert "filtered: its script left out some events of syscall.return." in report["caveats"][0]
    assert "filtered  syscall.return\nstate     complete" in b2a.run("-F", "info", scene)
    assert b2a.warnings == "" and b2a.database(scene).rows("SELECT * FROM losses") == []


def test_halves_of_two_calls_are_not_paired(b2a):
    scene = Scene()
    scene.enter(1000, PREAD)
    omit(scene, 2000, RETURN)
    omit(scene, 3000, ENTRY)
    scene.leave(4000, PREAD)
    assert b2a.database(scene).column("SELECT dur FROM syscalls") == [None, None]


def test_what_one_probe_leaves_out_another_may_keep(b2a):
    scene = Scene()
    scene.enter(1000, PWRITE)
    omit(scene, 1001, ENTRY)
    omit(scene, 1999, RETURN)
    scene.leave(2000, PWRITE)
    assert b2a.database(scene).column("SELECT dur FROM syscalls") == [1000]


def test_leaving_out_one_threads_calls_spoils_no_others(b2a):
    scene, whole = Scene(), Scene()
    omit(scene, 500, ENTRY, tid=20)
    for each in (scene, whole):
        each.read(1000, device=5000)
    scene.note(8000, 20, call=PREAD)
    scene.last_until(10 * SECOND)
    assert b2a.report(scene)["slowest"] == b2a.report(whole)["slowest"] != []
    assert b2a.report(scene)["stuck"] == []


def test_time_is_unknown_once_switches_are_left_out(b2a):
    scene = Scene()
    omit(scene, 500, SWITCH, tid=20)
    scene.read(1000, device=5000)
    (operation,) = b2a.report(scene)["slowest"]
    assert {(share["cause"], share["blame"]) for share in operation["causes"]} == \
        {("unknown", "the script left events out")}


def test_a_request_is_timed_only_by_its_own_end(b2a):
    scene = Scene()
    omit(scene, 500, COMPLETION)
    scene.io(1, 10, 1000, 1000, 3000)
    scene.io(2, 10, 4000, 4000, None)
    scene.request(2, [], 9000, sector=800)
    assert b2a.database(scene).column("SELECT dur FROM block_requests ORDER BY ts") == [2000, None]


def test_nothing_is_known_while_recording_is_stopped(b2a):
    scene = Scene()
    scene.enter(1000, PREAD, file=scene.data)
    switch_recording(scene, 2000, True)
    switch_recording(scene, SECOND, False)
    scene.leave(SECOND + 1000, PREAD)
    scene.enter(SECOND + 2000, PREAD, file=scene.data)
    scene.switch(SECOND + 2100, 10, 0, UNINTERRUPTIBLE, iowait=1)
    switch_recording(scene, SECOND + 3000, True)
    scene.last_until(10 * SECOND)
    assert b2a.database(scene).column("SELECT dur FROM syscalls") == [None] * 3
    assert b2a.report(scene)["stuck"] == []
    assert "stopped the recording" in b2a.report(scene)["caveats"][0]


def test_printed_text_is_as_written_but_on_a_terminal(b2a):
    scene = Scene()
    scene.read(1000)
    assert b2a.run("-F", "printed", scene) == "" and "no script printed" in b2a.warnings
    for ts, piece in enumerate(["a\t\"é\\", "\x1b[31m\n", "end\n"], start=9000):
        scene.control(10, text(piece), 0, ts)
    assert b2a.run("-F", "printed", scene) == "a\t\"é\\\x1b[31m\nend\n"
    ours, theirs = pty.openpty()
    subprocess.run([b2a.program, "-F", "printed", b2a.as_argument(scene)], stdout=theirs,
                   check=True)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        shown = b""
        while not shown.endswith(b"end\r\n"):
            shown += terminal.read(99)
    assert shown.decode() == "a\t\"é\\\\x1b[31m\r\nend\r\n"
