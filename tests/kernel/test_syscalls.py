"""Syscall events, against what the workload did."""

import re

import pytest

from support.recorders import workload


def test_arguments_results_and_paths(any_recorder):
    recording = any_recorder.record(workload("files", "."), before="echo here $(pwd -P) >&2")
    fd, here = recording.told["fd"], re.search("here (.*)", recording.result.stderr)[1]
    rows = recording.whole.rows("""
        SELECT name, fd, size, offset, ret, path, path2 FROM syscalls
        WHERE name IN ('write', 'pwrite64', 'lseek', 'pread64', 'renameat2', 'fdatasync',
                       'ftruncate', 'openat') AND fd IS NOT 1 ORDER BY ts""")
    assert rows[:-2] == [
        ("openat", -100, None, None, fd, "first", None),
        ("write", fd, 77, None, 77, f"{here}/first", None),
        ("pwrite64", fd, 55, 5_000_000_000, 55, f"{here}/first", None),
        ("lseek", fd, None, -3, 5_000_000_052, f"{here}/first", None),
        ("pread64", 40, 11, 70, 11, f"{here}/first", None),
        ("renameat2", -100, None, None, 0, "first", "second"),
        ("fdatasync", 40, None, None, 0, f"{here}/second", None),
        ("ftruncate", fd, 9, None, 0, f"{here}/second (deleted)", None),
        ("openat", -100, None, None, -2, "missing", None)]
    assert re.fullmatch(r"pipe:\[\d+\]", rows[-2][5])
    assert rows[-1][5] == "anon_inode:[eventfd]"
    assert 'flags=O_RDWR|O_CREAT|O_TRUNC path="first"' in recording.converter.run(*recording.files)


def test_awkward_paths(any_recorder):
    database = any_recorder.record(workload("awkward-paths", ".")).whole
    assert database.column("SELECT path FROM syscalls WHERE name = 'unlinkat' ORDER BY ts") == [
        "not-paged-in", "ends-with-its-page", None, "", "p" * 4095, "q\"u'o\n\x1b[31m\\xff"]
    assert database.column("SELECT path FROM syscall_entry WHERE name = 'unlinkat'")[0] is None


@pytest.mark.not_in("arm64")  # `int 0x80` is x86's
def test_the_abi_belongs_to_the_call(any_recorder):
    recording = any_recorder.record(workload("two-abis"))
    assert (recording.told["read"], recording.told["pread"]) == (13, 14)
    assert recording.whole.rows(
        "SELECT name, abi, size, offset, ret FROM syscalls WHERE path = '/dev/zero' AND fd = ?",
        recording.told["fd"]) == [("read", "i386", 13, None, 13),
                                  ("pread64", "i386", 14, (1 << 32) + 5, 14),
                                  ("close", "x86_64", None, None, 0)]
    assert recording.db.one("SELECT name, dur > 0 FROM syscalls WHERE error = 'ENOSYS'") == \
        (None, 1)


def test_a_command_is_traced_from_its_exec_to_its_exit(any_recorder):
    recording = any_recorder.record(workload("exit", 0))
    rows = recording.whole.rows("SELECT name, ret, dur > 0, pid FROM syscalls ORDER BY ts")
    assert rows[0] == ("execve", 0, 1, recording.told["pid"])
    assert rows[-1] == ("exit_group", None, None, recording.told["pid"])
    assert recording.db.one("SELECT count(*) FROM syscalls WHERE dur IS NULL") == 1


@pytest.mark.extended("tapset")
def test_a_million_calls_on_two_cpus_lose_nothing(any_recorder):
    recording = any_recorder.record(workload("storm", 500_000, 2))
    for cpu in (0, 1):
        info = recording.converter.run("-F", "info", "--cpu", cpu, *recording.files)
        skipped = int(re.search(r"lost +0 dropped, (\d+) skipped", info)[1])
        # Under PREEMPT_RT, every copy of a program may be preempted at once.
        assert skipped <= (50 if any_recorder.machine.series == "rt" else 0)
        for event in ("entry", "return"):
            recorded = int(re.search(rf"(\d+) +2.\d +syscall.{event}", info)[1])
            assert 500_000 - skipped <= recorded < 500_100
