"""A signal always ends `lket record`, and nohup keeps one from it."""

import os
import signal
import socket
import subprocess

import pytest

from support.paths import HANG, LKET
from support.recorders import until_recording, until_seen, workload

RECORD = f"{LKET} record -e syscall"


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP"])
def test_a_signal_leaves_a_complete_trace(bpf_here, name):
    recording = bpf_here.capture(f"""
        env --default-signal {bpf_here.command_line('sleep 9999', only_syscalls=True)} &
        {until_recording()}
        kill -{name} $!; wait $! || echo status $?""")
    assert recording.told["status"] == 128 + getattr(signal, f"SIG{name}")
    assert recording.db.one("SELECT complete FROM traces") == 1


def test_under_nohup_a_hangup_changes_nothing(bpf_here):
    recording = bpf_here.capture(f"""
        job='until [ -e go ]; do sleep 0.05; done; {workload('storm', 100, 1)}; exec sleep 9999'
        nohup {RECORD} -o trace -- sh -c "$job" &
        {until_recording()}; kill -HUP $!; touch go; {until_seen(100)}
        kill -INT $! $(cat /proc/$!/task/*/children); kill $(cat /proc/$!/task/*/children)
        wait $! || true""")
    assert recording.db.one("SELECT complete FROM traces") == 1


@pytest.mark.parametrize("name", ["INT", "TERM"])
def test_a_fifo_with_no_reader(bpf_here, name):
    recording = bpf_here.capture(f"""
        mkfifo pipe; {RECORD} -o pipe -- touch ran 2> said &
        until grep -q 'waiting for someone to read pipe' said; do sleep 0.1; done
        kill -{name} $!; wait $! || echo status $?; cat said >&2; [ ! -e ran ]""")
    assert recording.told["status"] == 1 and "nobody has opened pipe" in recording.result.stderr


def start(folder, job, **streams):
    """Returns once the job, which runs in a shell, is done. The shell then stays."""
    os.mkfifo(folder / "done")
    recorder = subprocess.Popen([*RECORD.split(), "-o", "-", "--", "sh", "-c",
                                 f"{job} > /dev/null; echo > done; exec sleep 9999"], cwd=folder,
                                **streams)
    (folder / "done").read_text()
    return recorder


def test_a_socket_that_nobody_reads(bpf_here, tmp_path):
    ours, theirs = socket.socketpair()
    with ours, theirs, start(tmp_path, workload("storm", 99_000, 1), stdout=theirs,
                             stderr=subprocess.PIPE) as recorder:
        recorder.terminate()
        assert recorder.wait(HANG) == 1 and b"has stalled" in recorder.stderr.read()


def test_messages_that_nobody_reads(bpf_here, tmp_path):
    unread, full = os.pipe2(os.O_NONBLOCK)
    os.write(full, bytes(1 << 20))
    os.set_blocking(full, True)
    with open(unread), open(full, "w"), \
            start(tmp_path, "true", stdout=subprocess.DEVNULL, stderr=full) as recorder:
        recorder.terminate()
        assert recorder.wait(HANG) == 128 + signal.SIGTERM


def test_a_command_that_ignores_the_signal_is_left_behind(bpf_here):
    recording = bpf_here.capture(f"""
        {RECORD} -o trace -- sh -c 'trap "" TERM; echo $$ > pid; exec sleep 9999' &
        {until_recording()}; kill $!; wait $! || echo status $?; kill -KILL $(cat pid)""")
    assert recording.told["status"] == 143 and "is still running" in recording.result.stderr
    assert recording.db.one("SELECT complete FROM traces") == 1
