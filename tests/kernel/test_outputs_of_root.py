"""No recording destroys a file, follows another user's link, or takes the last of a disk."""

import re

import pytest

from incidents.stage import PRELUDE, disk, mounted, until_attached
from support.devices import CLEAN_UP
from support.paths import B2A, EXAMPLES, FIXTURES, LKET
from support.recorders import workload

WHY = f"{LKET} why --buffer 4M"


@pytest.mark.integration
def test_another_users_link_or_fifo_is_refused_as_the_shell_refuses_it(bpf):
    trace = FIXTURES / "2.2-bpf.lket"
    commands = [f"{B2A} -o $to {trace}", f"{B2A} -F sqlite --append -o $to {trace}",
                f"{B2A} -F top --metrics $to {trace}", f"{LKET} record -e none -o $to -- true",
                f"{LKET} top --duration 0.1s --metrics $to", f"{LKET} stap -o $to -e ''",
                "echo > $to"]
    recording = bpf.capture(CLEAN_UP + f"""
        for rule in symlinks fifos; do
            later "echo $(cat /proc/sys/fs/protected_$rule) > /proc/sys/fs/protected_$rule"
            echo 1 > /proc/sys/fs/protected_$rule
        done
        mkdir -m 1777 shared; mkdir own; : > own/empty
        ln -s $PWD/own/empty shared/link; ln -s $PWD/own/new shared/dangling
        ln -s $PWD/own shared/folder; mkfifo shared/fifo; chown -h nobody shared/*
        for to in shared/link shared/dangling shared/fifo; do
            {'; '.join(f'if {line} > /dev/null; then echo "did $to"; fi' for line in commands)}
        done
        stat -c '%n %U %s' own/*; ls shared""")
    assert recording.result.stdout.split() == \
        "own/empty root 0 dangling fifo folder link".split()
    assert recording.result.stderr.count("Permission denied") >= 2 * len(commands)


def test_a_report_is_of_its_own_trace_whatever_becomes_of_the_name(bpf_here):
    recording = bpf_here.capture(f"""
        {WHY} --budget 'clock_nanosleep:max<100ms' -- \\
            sh -c 'sleep 0.2; touch begun; until [ -e go ]; do sleep 0.01; done' > first 2>&1 &
        until [ -e begun ]; do sleep 0.05; done
        {WHY} -- cat /dev/null > /dev/null; touch go
        wait $! || echo status $?; cat first""")
    assert recording.told["status"] == 4 and "is BROKEN" in recording.result.stdout
    assert "trace.lket.old, or -F latency" in recording.result.stdout


def test_a_command_that_cannot_start_moves_no_file(bpf_here):
    recording = bpf_here.capture(f"""
        echo a > trace.lket; echo b > trace.lket.old; echo '#!/absent' > broken; chmod +x broken
        for command in absent ./broken; do {WHY} -- $command || :; done
        : > trace.made; {WHY} -o trace.made -- ./broken || :
        ln -s trace.target link; {WHY} -o link -- true || :
        {LKET} stap -o trace.lket --version; echo c > trace_2024; {LKET} stap -b -o trace -V""")
    assert [(path.name, path.read_text()) for path in recording.files] == [
        ("trace.lket", "a\n"), ("trace.lket.old", "b\n"), ("trace.made", ""), ("trace_2024", "c\n")]


SMALL_DISK = CLEAN_UP + """
    mkdir small; mount -t tmpfs -o size=8m none small; later umount -l "$PWD/small"
"""
BUSY = f"{workload('storm', 150_000, 1)}; sleep 0.5; head -c 1000000 /dev/zero > small/out"


def test_a_recording_ends_while_its_disk_has_room(bpf):
    recording = bpf.capture(f"""{SMALL_DISK}
        {WHY} -o small/trace --budget 'getppid:max<1h' -- sh -c '{BUSY}' || echo status $?
        echo written $(wc -c < small/out); cp small/trace .""")
    assert (recording.told["status"], recording.told["written"]) == (5, 1_000_000)
    assert "To leave room on its disk" in recording.result.stdout
    assert "the recording ends here, to leave 4.0 MiB free" in recording.result.stderr
    assert recording.db.one("SELECT complete, events > 20000 FROM traces") == (1, 1)


def stap_with(module):
    """Shell for a stap that has compiled already, which takes minutes in a guest."""
    return f"""
        mkdir bin; PATH=$PWD/bin:$PATH
        echo '#!/bin/bash
              shift 2; [ "$1" != -b ] || shift; [ "$1" != broken.stp ] || exit 1
              exec staprun "$@" {module}' > bin/stap; chmod +x bin/stap
    """


def test_the_tapset_too_leaves_room(tapset):
    recording = tapset.capture(f"""{SMALL_DISK}{stap_with(tapset.module(EXAMPLES / 'disk-io.stp'))}
        echo '{BUSY}' > job; {LKET} stap -o small/trace -c 'sh job'
        echo written $(wc -c < small/out); cp small/trace .""")
    assert recording.told["written"] == 1_000_000
    assert "the recording ends here, to leave 4.0 MiB free" in recording.result.stderr
    assert recording.db.one("SELECT complete, lost > 0 FROM traces") == (1, 1)
    assert "To leave room on its disk" in recording.converter.run("-F", "why", *recording.files)


@pytest.mark.parametrize("flags, ends", [([], [""]), (["-b"], ["_0", "_1"])])
@pytest.mark.integration("flags1")
def test_the_tapset_keeps_earlier_traces_and_makes_private_ones(tapset, flags, ends):
    run = f"SUDO_UID=65534 SUDO_GID=65534 {LKET} stap {' '.join(flags)}"
    recording = tapset.capture(f"""{stap_with(tapset.module(EXAMPLES / 'disk-io.stp', *flags))}
        for calls in 1 2 3; do {run} -o trace -c "{workload('storm')} $calls 1"; done
        {run} broken.stp -o trace || echo status $?""")
    assert {(path.stat().st_mode & 0o777, path.stat().st_uid) for path in recording.files} == \
        {(0o600, 65534)}
    assert len(recording.files) == 3 * len(ends) and recording.told["status"] == 1
    assert [recording.converter.run("-e", "syscall.entry", *(name + end for end in ends))
            .count("getppid") for name in ("trace.old.1", "trace.old", "trace")] == [1, 2, 3]


def test_a_trace_on_the_frozen_file_system_that_it_is_about(bpf):
    recording = bpf.capture(PRELUDE + disk(0, 0) + mounted("/dev/nullb0") + f"""
        later "fsfreeze -u $PWD/mnt 2> /dev/null"
        start sh -c 'until [ -e go ]; do sleep 0.1; done; touch mnt/file &
            until grep -q percpu_rwsem /proc/$!/wchan; do sleep 0.1; done; sleep 3'; job=$!
        {WHY} -p $job -o mnt/trace > report 2> said & recorder=$!
        {until_attached()}; fsfreeze -f mnt; touch go
        until grep -q "The critical path" report; do sleep 0.2; done
        fsfreeze -u mnt; wait $recorder; cat report; cat said >&2; cp mnt/trace .""")
    assert re.match(r"Stuck for .*touch.*frozen", recording.result.stdout)
    assert "stalled" in recording.result.stderr
    assert "frozen" in recording.converter.run("-F", "why", *recording.files)
    assert recording.whole


@pytest.mark.extended
@pytest.mark.parametrize("bound", ["--rotate 1M", "--flight 1M"])
def test_a_signal_ends_a_recorder_whose_file_system_stays_frozen(bpf, bound):
    recording = bpf.capture(PRELUDE + disk(0, 0) + mounted("/dev/nullb0") + f"""
        later "fsfreeze -u $PWD/mnt 2> /dev/null"
        {LKET} record -a -e syscall --buffer 1M {bound} -o mnt/trace 2> said & recorder=$!
        {until_attached()}; sleep 1; fsfreeze -f mnt; kill -USR1 $recorder
        until grep -q stalled said; do sleep 0.2; done
        until grep -q "giving up" said; do kill $recorder; sleep 1; done
        fsfreeze -u mnt; wait $recorder || echo status $?""")
    assert recording.told["status"] == 1


def test_a_program_on_a_file_system_that_hangs_gets_offsets(bpf):
    """A FUSE file system that nobody serves never answers."""
    recording = bpf.capture(f"""{CLEAN_UP}
        mkdir programs; cp {workload()} programs/work
        {bpf.command_line('programs/work exit 0', events='none',
                          options='--stacks --uprobe programs/work:main')}
        modprobe fuse; exec 7<> /dev/fuse
        mount -i -t fuse -o fd=7,rootmode=40000,user_id=0,group_id=0 none programs
        later umount -lc "$PWD/programs"
        {B2A} -e main.entry trace""")
    assert re.search(r"the file system of \S+/programs/work does not answer",
                     recording.result.stderr)
    assert "work+0x" in recording.result.stdout
