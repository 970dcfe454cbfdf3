"""The files of one recording give the same events, however they arrive."""

import gzip
import random
import struct
import subprocess

import pytest

from support.converter import Converter, limited, zstd
from support.paths import B2A, PIECES
from support.pieces import busy, dump, rotated
from support.writer import NO_CPU, ticks

SCENE = busy(30_000)
FILES = rotated(SCENE, 6)
PACKERS = [bytes, gzip.compress, zstd]


@pytest.mark.parametrize("seed", range(12))
def test_any_order_packing_and_repetition(b2a, seed):
    chance = random.Random(seed)
    files = FILES + chance.choices(FILES, k=seed % 4)
    chance.shuffle(files)
    arguments = []
    while files:
        count = chance.choice([1, 1, 2, 3, 9])
        joined, files = files[:count], files[count:]
        arguments.append(b"".join(chance.choice(PACKERS)(data) for data in joined)
                         if chance.random() < 0.6 else chance.choice(PACKERS)(b"".join(joined)))
    for options in (["-F", "text"], ["-F", "latency"], ["--table", "syscalls"]):
        assert b2a.run(*options, *arguments) == b2a.run(*options, SCENE)
        assert b2a.warnings == ""
    assert b2a.run("-F", "info", *arguments) == b2a.run("-F", "info", *FILES)


def test_a_file_as_standard_input_is_no_pipe(b2a):
    with open(b2a.as_argument(b"".join(reversed(FILES)))) as file:
        assert b2a.run("-", stdin=file) == b2a.run(SCENE)


@pytest.mark.parametrize("order",
                         [[0, 1, 2, 3, 4, 5], [0, 0, 1, 2, 1, 0, 3, 4, 5, 2], [2, 2, 3, 2]])
def test_a_pipe_in_order_may_repeat(b2a, order):
    piped = b"".join(PACKERS[place % 3](FILES[number]) for place, number in enumerate(order))
    assert b2a.run("-", input=piped) == b2a.run(*(FILES[number] for number in set(order)))
    assert b2a.warnings == ""


@pytest.mark.parametrize("order", [[5, 4, 3, 2, 1, 0], [0, 2, 1], [3, 4, 2]])
def test_a_pipe_out_of_order_says_so(b2a, order):
    piped = b"".join(FILES[number] for number in order)
    assert "state     complete" not in b2a.run("-F", "info", "-", input=piped, status=3)
    assert "left out, for coming out of order; a pipe is read only once" in b2a.warnings


def test_a_pipe_fills_a_gap_between_files(b2a):
    assert b2a.run(*FILES[4:], "-", *FILES[:2], input=FILES[2] + FILES[3]) == b2a.run(SCENE)


def test_traces_that_take_turns(b2a):
    other = rotated(ticks(200, trace_id=5), 2)
    expected = b2a.run(*FILES, *other)
    assert b2a.run(b"".join([FILES[5], other[1], *FILES[:5], other[0]])) == expected
    assert b2a.run("-", input=b"".join(FILES + other + FILES + other)) == expected


def test_concatenated_files_of_each_cpu(b2a):
    files = {0: b"", 1: b""}
    for sequence, (cpu, data) in enumerate(ticks(500).packets(), start=0x088B1F - 3):
        # One of these sequence numbers begins like a gzip file.
        files[0 if cpu == NO_CPU else cpu] += struct.pack("<II", sequence, len(data)) + data
    assert b2a.numbers(files[1] + files[0]) == b2a.numbers(files[0] + files[1]) == list(range(500))
    b2a.run("-", input=files[0] + files[1], status=3)
    assert "a pipe is read only once" in b2a.warnings


def test_a_copy_that_was_taken_too_early_takes_nothing_away(b2a):
    expected = b2a.run(SCENE)
    for size in range(len(FILES[2]) // 2, len(FILES[2]), 211):
        for arguments in ([FILES[2][:size], *FILES], [*FILES, FILES[2][:size]]):
            assert b2a.run(*arguments, status=(0, 3)) == expected


def test_a_cut_file_among_others_leaves_a_gap_that_nothing_is_timed_across(b2a):
    query = ["--query", "SELECT ts, dur FROM syscalls WHERE dur > 0", "-F", "csv"]
    timed = set(b2a.run(*query, SCENE).split())
    for size in range(len(FILES[2]) // 2, len(FILES[2]), 97):
        files = [*FILES[:2], FILES[2][:size], *FILES[3:]]
        assert set(b2a.run(*query, *files, status=3).split()) <= timed
        database = b2a.database(*files, status=3)
        for n in set(range(300)) - set(database.column("SELECT n FROM tick")):
            assert database.one(f"SELECT count(*) FROM losses WHERE cpu = {1 + n // 5 % 2}")


@pytest.mark.parametrize("first, then", [(first, then) for first in PACKERS for then in PACKERS
                                         if first is bytes or then is not bytes])
def test_a_file_that_was_cut_hides_none_that_is_concatenated_to_it(b2a, first, then):
    older = [then(data) for data in reversed(FILES[:5])]
    newest = first(FILES[5])
    for size in range(len(newest) // 3, len(newest), len(newest) // 9):
        numbers = b2a.numbers(b"".join([newest[:size], *older]), status=3)
        assert numbers[:250] == list(range(250))
        assert set(numbers) <= set(b2a.numbers(newest[:size], *older, status=3))


def test_damage_that_hides_a_later_trace_is_not_success(b2a):
    second = bytearray(gzip.compress(ticks(9, trace_id=5).bytes()))
    second[10] |= 6  # a kind of block that does not exist
    b2a.run(gzip.compress(ticks(9).bytes()) + second, status=3)
    assert "is not whole" in b2a.warnings


@pytest.mark.parametrize("lost", [FILES[0][:-9] + b"\0" * 9, gzip.compress(FILES[0])[:-9]],
                         ids=["damaged", "cut"])
def test_nor_is_damage_among_the_repeats_in_a_pipe(b2a, lost):
    other = ticks(9, trace_id=5).bytes()
    b2a.run("-", input=FILES[0] + other + FILES[0])
    b2a.run("-", input=FILES[0] + other + lost, status=3)
    assert b2a.warnings.count("standard input") == 1


@pytest.mark.parametrize("spans", [[(0, 9000), (4000, 20_000), (15_000, 30_000)],
                                   [(0, 5000), (0, 30_000), (0, 5000)]])
def test_flight_dumps_that_overlap(b2a, spans):
    dumps = [dump(SCENE, *span) for span in spans]
    expected = b2a.events(SCENE)
    assert b2a.events(*dumps) == b2a.events(*reversed(dumps)) == expected
    assert b2a.events("-", input=b"".join(dumps)) == expected
    assert sorted(b2a.numbers("-", input=b"".join(reversed(dumps)))) == list(range(300))
    assert b2a.warnings == ""
    assert "in an earlier trace too" in b2a.run("-F", "latency", *dumps)
    query = ["--query", "SELECT ts, dur FROM operations ORDER BY ts"]
    assert b2a.run(*query, *dumps) == b2a.run(*query, SCENE)


def test_dumps_with_time_between_them_are_whole_traces(b2a):
    database = b2a.database(dump(SCENE, 20_000, 30_000), dump(SCENE, 0, 10_000))
    assert database.column("SELECT complete FROM traces") == [1, 1] and b2a.warnings == ""


@pytest.mark.parametrize("release", ["2.0", "2.1"])
def test_recorded_dumps_that_overlap(b2a, release):
    """Of a command that made 300 calls before the first dump, and 300 more before the second."""
    dumps = sorted(PIECES.glob(f"{release}-dump.*"))
    calls = ["--query", "SELECT count(*) FROM syscall_entry WHERE comm = 'workload'", "-F", "csv"]
    assert [b2a.run(*calls, *given).split()[1] for given in (dumps[:1], dumps[1:], dumps[::-1])] \
        == ["300", "600", "600"]
    piped = b"".join(path.read_bytes() for path in dumps)
    if release == "2.0":
        b2a.run("-", input=piped, status=3)
        assert "overlap in time" in b2a.warnings
    else:
        assert b2a.events("-", input=piped) == b2a.events(*dumps)


@pytest.mark.parametrize("pack, count", [(bytes, 2155), (zstd, 999)], ids=["plain", "zstd"])
def test_thousands_of_files_are_opened_in_turn(tmp_path, pack, count):
    b2a = Converter(B2A, tmp_path)
    files = [pack(data) for data in rotated(ticks(count), count)]
    assert b2a.numbers(*reversed(files), preexec_fn=limited(NOFILE=32, AS=48 << 20)) == \
        list(range(count))


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["plain", "gzip"])
def test_so_are_those_of_many_cpus_at_once(b2a, pack):
    files = {}
    for cpu, data in ticks(6000, cpus=range(300), records_per_packet=5).packets():
        files[cpu] = files.get(cpu, b"") + data
    assert b2a.numbers(*map(pack, files.values()), preexec_fn=limited(NOFILE=32)) == \
        list(range(6000))
    assert b2a.warnings == ""


def test_a_file_that_is_removed_before_its_turn(b2a):
    files = [b2a.as_argument(data) for data in rotated(ticks(150_000), 3)]
    with subprocess.Popen([b2a.program, *files], stdout=subprocess.PIPE,
                          stderr=subprocess.PIPE) as process:
        process.stdout.read(1)  # it cannot get further than its buffers hold
        (b2a.folder / files[2]).unlink()
        _, warnings = process.communicate()
    assert process.returncode == 3 and b"was removed before it could be read" in warnings
