"""No failed write goes unreported, no trace is overwritten, and no output is less private."""

import gzip
import lzma
import os
import shlex
import subprocess

import pytest

from support.converter import limited, zstd
from support.formats import FORMATS, SIZES, sized
from support.original import sample
from support.paths import FIXTURES, LKET
from support.writer import ticks


def test_every_format_is_listed_here(b2a):
    listed = b2a.run("--help").split("Formats:\n")[1].split("\n\n")[0]
    assert {line.split()[0] for line in listed.splitlines()} == \
        {options[1] for options in FORMATS.values()}


def size_of(path):
    return max(part.stat().st_size for part in path.iterdir()) if path.is_dir() else \
        path.stat().st_size


@pytest.mark.parametrize("size", SIZES)
@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.extended("sanitized")
def test_a_write_that_fails_anywhere_is_an_error_and_leaves_nothing(b2a, name, size):
    arguments = [*FORMATS[name], b2a.as_argument(sized(size))]
    b2a.run("-o", "whole", *arguments)
    whole = size_of(b2a.folder / "whole")
    for room in (0, whole // 2, whole - 1):
        b2a.run("-o", "out", *arguments, status=1, preexec_fn=limited(FSIZE=room))
        assert "cannot write" in b2a.warnings and not list(b2a.folder.glob("out*"))
    if name not in ("sqlite", "ctf"):
        with open("/dev/full", "w") as full:
            result = subprocess.run([b2a.program, *arguments], stdout=full, stderr=subprocess.PIPE)
        assert result.returncode == 1 and b"No space left" in result.stderr


def test_a_failed_append_leaves_the_database_as_it_was(b2a):
    path = b2a.database(ticks(3)).path
    before = path.read_bytes()
    b2a.run("--append", "-o", path, ticks(9000, trace_id=5), status=1,
            preexec_fn=limited(FSIZE=len(before)))
    assert "cannot write" in b2a.warnings and path.read_bytes() == before


def shell(b2a, line, *arguments):
    return subprocess.run(["bash", "-o", "pipefail", "-c", line, b2a.program,
                           *map(b2a.as_argument, arguments)], cwd=b2a.folder, capture_output=True)


@pytest.mark.parametrize("command", [
    "$0 --help", "$0 --version", "$0 -e syscall $1", f"{shlex.quote(str(LKET))} list",
    f"{shlex.quote(str(LKET))} record --help"])
@pytest.mark.parametrize("redirection", ["> /dev/full", ">&-"])
def test_a_few_lines_that_cannot_be_printed(b2a, command, redirection):
    result = shell(b2a, f"{command} {redirection}", FIXTURES / "2.0-bpf.lket")
    assert result.returncode == 1 and b"cannot write standard output" in result.stderr


def test_a_reader_may_have_seen_enough(b2a):
    result = shell(b2a, '"$0" "$1" | head -1', ticks(20000))
    assert (result.returncode, result.stderr) == (0, b"")


def test_warnings_that_nobody_reads_cost_nothing(b2a):
    cut = b2a.as_argument(ticks(9).bytes(ended=False))
    unread, errors = os.pipe()
    os.close(unread)
    assert subprocess.run([b2a.program, "-o", b2a.folder / "a", cut], stderr=errors).returncode == 3
    assert shell(b2a, '"$0" -o b "$1" 2>&-', cut).returncode == 3
    assert (b2a.folder / "a").read_text() == (b2a.folder / "b").read_text() == \
        b2a.run(cut, status=3)


def test_dev_stdout_is_appended_to_if_the_shell_says_so(b2a):
    shell(b2a, 'echo first > log; "$0" -o /dev/stdout "$1" >> log', ticks(1))
    assert (b2a.folder / "log").read_text() == "first\n" + b2a.run(ticks(1))


def test_an_input_is_never_overwritten(b2a):
    path = b2a.as_argument(ticks(1))
    os.symlink(path, b2a.folder / "link.txt")
    b2a.run("-o", "link.txt", path, status=1)
    assert "both an input and the output" in b2a.warnings
    assert b2a.numbers(path) == [0]


TRACE = ticks(500, trace_id=5).bytes()
TRACES = {"plain": TRACE, "gzip": gzip.compress(TRACE), "zstd": zstd(TRACE), "cut": TRACE[:30],
          "xz": lzma.compress(TRACE), "cut zstd": zstd(TRACE)[:40], "headless": TRACE[777:],
          "future": ticks(1).bytes(major=3), "ascii": b"lket.begin|1.000000000|0|",
          **{f"{year}-{number}": data for year in (2006, 2007)
             for number, data in enumerate(sample(year).files())}}


@pytest.mark.parametrize("kind", TRACES)
def test_no_output_replaces_a_trace(b2a, kind):
    victim = b2a.folder / "r.0001.lket"
    victim.write_bytes(TRACES[kind])
    for options in (["-F", "latency"], ["-F", "sqlite"], ["-F", "ctf"], ["-F", "csv", "--query=1"]):
        b2a.run(*options, "-o", victim, ticks(1), status=1)
        assert "trace" in b2a.warnings.replace(str(victim), "")
    b2a.run("-F", "sqlite", "--append", "-o", victim, ticks(1), status=1)
    assert victim.read_bytes() == TRACES[kind]


def test_nor_is_one_appended_to(b2a):
    victim = b2a.as_argument(TRACE)
    assert shell(b2a, '"$0" "$1" >> "$2"', ticks(1), victim).returncode == 1
    assert b2a.numbers(victim) == list(range(500))


def test_nor_is_a_database_replaced(b2a):
    path = b2a.database(ticks(3)).path
    before = path.read_bytes()
    b2a.run("-F", "text", "-o", path, ticks(1), status=1)
    assert "the database" in b2a.warnings and path.read_bytes() == before


@pytest.mark.parametrize("name", [name for name in FORMATS if name not in ("sqlite", "ctf")])
def test_an_earlier_output_is_replaced(b2a, name):
    for trace in (sized("tiny"), sized("middling"), sized("tiny")):
        b2a.run(*FORMATS[name], "-o", "out", trace)


def test_a_file_that_is_not_ours_is_kept(b2a):
    out = b2a.folder / "out.txt"
    for n in range(3):
        out.write_text(f"mine {n}")
        b2a.run("-o", "out.txt", ticks(1))
    assert "the 3 files out.txt.old* hold 18 " in b2a.warnings
    b2a.run("-o", "out.txt", ticks(2))
    assert b2a.warnings == "" and out.read_text() == b2a.run(ticks(2))
    assert {path.name: path.read_text() for path in b2a.folder.glob("out.txt.*")} == {
        "out.txt.old": "mine 2", "out.txt.old.2": "mine 1", "out.txt.old.1": "mine 0"}


def with_mode(b2a, mode, **options):
    path = b2a.as_argument(sized("tiny") if not options else ticks(1, **options))
    os.chmod(path, mode)
    return path


def modes_of(path):
    return {part.stat().st_mode & 0o777 for part in (path, *path.rglob("*")) if part.is_file()}


@pytest.mark.parametrize("name", FORMATS)
def test_an_output_is_as_private_as_its_input(b2a, name):
    for mode, expected in ((0o600, 0o600), (0o440, 0o640), (0o777, 0o644)):
        output = b2a.new_path("")
        b2a.run(*FORMATS[name], "-o", output, with_mode(b2a, mode), umask=0o022)
        assert modes_of(output) == {expected}
        assert output.is_file() or output.stat().st_mode & 0o777 == expected | expected >> 2 & 0o111


def test_the_most_private_input_counts(b2a):
    output = b2a.folder / "out.html"
    b2a.run("-o", output, with_mode(b2a, 0o644), umask=0o022)
    assert modes_of(output) == {0o644}
    b2a.run("-o", output, with_mode(b2a, 0o644), with_mode(b2a, 0o600, trace_id=5))
    assert modes_of(output) == {0o600}
    b2a.run("-o", "piped.html", "-", input=TRACE, umask=0)
    assert modes_of(b2a.folder / "piped.html") == {0o600}
    b2a.run("-o", output, "--mode", "0664", with_mode(b2a, 0o600))
    assert modes_of(output) == {0o664}


def test_an_append_makes_the_database_as_private(b2a):
    path = b2a.database(with_mode(b2a, 0o644), umask=0o022).path
    b2a.run("--append", "-o", path, "--mode", "644", with_mode(b2a, 0o600, trace_id=5))
    assert modes_of(path) == {0o644} and b2a.warnings == ""
    b2a.run("--append", "-o", path, "-e", "nosuch", with_mode(b2a, 0o600, trace_id=6), status=2)
    assert modes_of(path) == {0o644} and "mode" not in b2a.warnings
    b2a.run("--append", "-o", path, with_mode(b2a, 0o600, trace_id=6))
    assert modes_of(path) == {0o600} and "now has mode 600" in b2a.warnings
