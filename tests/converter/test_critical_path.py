"""The path that adds up to the clock of a command or of some threads, and what is said of it."""

import os
import random
import resource
import signal
import struct
import subprocess

import pytest

from support.paths import B2A, BUILD, FIXTURES
from support.programs import EXIT, MS, Program, path_of
from support.scenes import DEAD, FLOCK, NANOSLEEP, POLL, READ, SOFTIRQ, WAIT4, Scene
from support.writer import START, X86_64, text

SECOND = 1000 * MS
ACCEPT = 43


def first_row(b2a, *arguments):
    (key, ns), = path_of(b2a.report(*arguments)).most_common(1)
    return *key, round(ns / MS)


def headline(b2a, *arguments):
    lines = b2a.run("-F", "why", *arguments).split("\n\n")[0].split("\n")
    assert len(lines) <= 4
    return lines


def build(codegen_ms=2000):
    program = Program()
    shell = program.main.compute(10 * MS).start("sh")
    shell.wait_for(shell.start("codegen").compute(codegen_ms * MS))
    program.main.wait_for(shell).compute(100 * MS)
    return program.finish()


def test_a_build_behind_a_step_that_computes(b2a):
    report = b2a.report(build())
    assert report["subject"] == {"kind": "command", "name": "make", "ns": build().main.at - 1000}
    assert path_of(report) == build().main.path
    assert [(hop["cause"], hop["resource"]) for hop in report["critical_path"][0]["via"]] == \
        [("peer", "child")] * 2
    assert (report["verdict"]["cause"], report["verdict"]["culprit"], report["next"]) == \
        ("running", "codegen", None)
    assert b2a.run("-F", "why", build()).startswith("""\
make took 2.11 s. For 2.00 s (95%) it waited for codegen, which was computing.
Removing that step would save 2.00 s at most.

The critical path
    2.11s 100%  make[100]
    2.00s  95%   waited for its child sh[101]
    2.00s  95%    waited for its child codegen[102]
    2.00s  95%     was computing
  110.0ms   5%   was computing
""")


def do_at_random(program, task, chance, depth):
    """A thread's own waits are left out, and it is the longer by far, for a thread that idles or
    is hardly waited for may have been told to stop."""
    def work(other):
        do_at_random(program, other, chance, 0)

    def name():
        return f"task{program.tids}"

    for _ in range(chance.randint(1, 3)):
        ns = chance.randint(1, 10**6) * 1000
        kind = chance.choice(["compute", "pause", "read_disk"] +
                             ["children", "children", "thread", "lock", "ask"] * bool(depth))
        if kind == "children":
            children = [task.start(name()) for _ in range(chance.randint(1, 3))]
            for other in children + [task] * chance.randrange(2):
                do_at_random(program, other, chance, depth - 1)
            task.wait_for(*children)
        elif kind == "thread":
            thread = task.start(name(), is_thread=True).read_disk(ns).compute(ns)
            task.compute(ns).join(thread)
        elif kind in ("lock", "ask"):
            (task.lock_file if kind == "lock" else task.ask)(program.stranger(name()), work)
        else:
            getattr(task, kind)(ns)


@pytest.mark.parametrize("seed", range(40))
def test_random_programs(b2a, seed):
    program = Program()
    do_at_random(program, program.main, random.Random(seed), 3)
    assert path_of(b2a.report(program.finish())) == program.main.path


def test_the_longer_job_has_all_of_the_time_though_the_shell_woke_twice(b2a):
    program = Program("sh")
    shell = program.main
    shell.wait_for(shell.start("a").compute(3 * SECOND), shell.start("b").compute(SECOND))
    assert first_row(b2a, program.finish()) == (("sh",), "a", "running", 3000)


def test_a_job_that_is_killed_held_nobody_up(b2a):
    program = Program("sh")
    hog = program.main.start("hog").compute(SECOND + MS)
    hog.exit(signal=15, waiter=program.main.read_disk(SECOND).block(WAIT4))
    assert first_row(b2a, program.finish()) == ((), "sh", "device", 1000)


@pytest.mark.parametrize("polls", [False, True])
def test_nor_did_a_thread_that_is_told_to_stop(b2a, polls):
    program = Program()
    helper = program.main.start("helper", is_thread=True)
    for _ in range(4):
        helper.pause(300 * MS) if polls else helper.compute(251 * MS)
    program.main.read_disk(SECOND).join(helper)
    assert first_row(b2a, program.finish()) == ((), "make", "device", 1000)


def test_the_path_ends_in_the_thread_that_ended_the_process(b2a):
    program = Program()
    spinner = program.main.start("spinner", is_thread=True).compute(SECOND + MS)
    program.main.read_disk(SECOND).exit()
    spinner.exit(call=EXIT)
    assert first_row(b2a, program) == ((), "make", "device", 1000)


@pytest.mark.parametrize("names_holder", [False, True])
def test_a_lock_that_a_childs_exit_releases_stays_on_the_path(b2a, names_holder):
    program = Program()
    main, holder = program.main, program.main.start("holder")
    main.compute(100).block(FLOCK, file=program.data)
    if names_holder:
        program.event("lock.wait", main.at - 1, tid=main.tid, cpu=main.tid, task_tid=main.tid,
                      lock_id=1, kind=6, holder_tid=holder.tid, file=program.data)
    main.wait_while(holder, lambda task: task.read_disk(SECOND).event("process.exit"))
    holder.compute(MS).wake(main.block(WAIT4))
    holder.compute(10).event("tskdispatch.ctxswitch", prev_state=DEAD, next_tid=0)
    main.resume().compute(MS)
    assert "it waited for a lock on /data, held by holder" in headline(b2a, program.finish())[0]


def test_a_locks_holder_is_shown_only_for_the_wait(b2a):
    program = Program()
    program.main.pause(SECOND).lock_file(program.stranger("db"), lambda db: db.compute(2 * SECOND))
    assert path_of(b2a.report(program.finish())) == program.main.path
    assert headline(b2a, program)[0] == ("make took 3.00 s. For 2.00 s (67%) it waited for a lock "
                                         "on /lock101, held by db, which was computing.")


@pytest.mark.parametrize("hops", [4, 150])
def test_every_hop_is_kept(b2a, hops):
    program = Program()

    def work(task, left=hops):
        if left:
            task.lock_file(program.stranger(f"t{left}"), lambda other: work(other, left - 1))
        else:
            task.read_disk(SECOND)

    work(program.main)
    assert first_row(b2a, program.finish()) == \
        (("make", *(f"t{left}" for left in range(hops, 1, -1))), "t1", "device", 1000)
    assert headline(b2a, program)[0].endswith("t1, which waited for the device sda (in pread64 of "
                                              "/data).")


def test_a_client_of_a_server_that_pauses(b2a):
    program = Program("client")
    program.main.ask(program.stranger("server"), lambda server: server.pause(SECOND))
    assert first_row(b2a, "--comm", "client", program.finish()) == \
        (("client",), "server", "sleep", 1000)
    assert "waited for server over TCP to 127.0.0.1:80, which was sleeping" in \
        headline(b2a, program)[0]


def test_a_pipeline_goes_at_the_pace_of_its_slowest_stage(b2a):
    """The reader is busy for most of the time, but would finish no sooner if it were not."""
    program = Program("sh")
    pipe = program.file(5, "pipe:[5]", kind=1)
    writer, reader = program.main.start("xz"), program.main.start("wc")
    for _ in range(10):
        writer.compute(100 * MS).wake(reader.block(READ, file=pipe))
        reader.resume().compute(80 * MS)
    program.main.wait_for(writer, reader)
    assert first_row(b2a, program.finish()) == (("sh", "wc"), "xz", "running", 1000)


@pytest.mark.parametrize("ends_by_itself", [False, True])
def test_a_wait_that_is_cut_into_timeouts_is_one_wait(b2a, ends_by_itself):
    program = Program()
    main, other = program.main, program.stranger("job")
    for _ in range(3):
        main.block(POLL).time_out(SECOND)
    if ends_by_itself:
        main.pause(MS)
    main.block(POLL).wait_while(other, lambda job: job.compute(500 * MS))
    assert first_row(b2a, program.finish()) == \
        (((), "make", "sleep", 3001) if ends_by_itself else (("make",), "job", "running", 3500))


def test_a_lock_that_is_taken_by_timing_out(b2a):
    """As Python's: the holder lets go before the waiter has gone back to sleep."""
    program = Program()
    request = program.main
    cruncher = request.start("cruncher", is_thread=True)
    cruncher.compute(MS).wake(request.sleep_on(7))
    request.resume()
    for _ in range(20):
        cruncher.compute(request.at - cruncher.at).sleep_on(7)
        request.compute(1000).wake(cruncher)
        cruncher.resume()
        request.pause(MS).sleep_on(7, has_timeout=True).time_out(5 * MS)
    row = b2a.report("--comm", "make", program.finish())["critical_path"][0]
    assert (row["comm"], row["via"][0]["cause"], round(row["ns"] / MS)) == ("cruncher", "lock", 100)


@pytest.mark.parametrize("refusals, row", [(5, (("make",), "holder", "sleep", 500)),
                                           (1, ((), "make", "sleep", 100))])
def test_a_lock_that_is_refused_and_tried_again(b2a, refusals, row):
    program = Program()
    holder = program.stranger("holder").pause(SECOND)
    for _ in range(refusals):
        program.refuse(program.main, holder)
        program.main.pause(100 * MS)
    assert first_row(b2a, program.finish()) == row


@pytest.mark.parametrize("words", ["one", "a word each"])
def test_a_waiter_that_passed_a_lock_on_is_no_culprit(b2a, words):
    program = Program()
    last = program.main.start("flusher", is_thread=True).read_disk(SECOND)
    for number in range(100):
        waiter = program.main.start(f"request-{number}", is_thread=True).pause(MS)
        last.compute(1000).wake(waiter.sleep_on(7 if words == "one" else 100 + number))
        last = waiter.resume()
    report = b2a.report("--comm", "request-99", "--to", "1001ms", program)
    assert path_of(report).most_common(1)[0][0] == (("request-99",), "flusher", "device")
    assert (report["verdict"]["cause"], report["verdict"]["culprit"]) == ("lock", "flusher")


@pytest.mark.parametrize("value", [0, 2, 2**32 - 1])
def test_a_futex_means_the_same_whatever_its_value(b2a, value):
    """A pool waits for a feeder that reads a disk. One more thread waits in the middle of a job."""
    program = Program()
    main = program.main
    pool = [main.start("worker", is_thread=True) for _ in range(5)]
    victim = main.start("victim", is_thread=True).pause(MS).sleep_on(8, value=value)
    for _ in range(3):
        main.read_disk(SECOND)
        for worker in pool:
            main.compute(100).wake(worker.sleep_on(7, value=value))
            worker.resume()
    main.compute(100).wake(victim)
    victim.resume()
    report = b2a.report("--pid", main.pid, program.finish())
    waited = {row["via"][0]["comm"] for row in report["critical_path"] if row["via"]}
    assert (waited, report["stuck"]) == ({"victim"}, [])
    assert {row["comm"] for row in report["slowest"] if row["counted_ns"] > MS} == \
        {"make", "victim"}


def all_asleep(has_timeout):
    program = Program()
    first, second = (program.main.start(name, is_thread=True) for name in ("first", "second"))
    first.sleep_on(7, value=2)
    second.sleep_on(8, has_timeout, value=2)
    program.main.sleep_on(9)
    program.last_until(3 * SECOND)
    return program


def test_threads_that_all_wait_for_each_other_are_in_a_deadlock(b2a):
    assert {(row["comm"], row["resource"]) for row in b2a.report(all_asleep(False))["stuck"]} == \
        {(name, "futex, in a deadlock") for name in ("make", "first", "second")}
    assert headline(b2a, all_asleep(False))[0].startswith("Stuck for 3.00s")
    assert b2a.report(all_asleep(True))["stuck"] == []


def test_an_idle_server_gets_no_advice(b2a):
    program = Program("server")
    for _ in range(5):
        program.main.read_disk(MS).block(ACCEPT).wait_while(program.stranger("client"),
                                                            lambda client: client.compute(SECOND))
    report = b2a.report("--comm", "server", program.finish())
    assert report["next"] is None and report["critical_path"][0]["is_idle"]
    assert headline(b2a, "--comm", "server", program) == [
        "server took 5.01 s. For 5.00 s (100%) it was sleeping in accept. Nothing else stands out."]


def test_a_wait_beside_more_computing_gets_the_advice(b2a):
    program = Program()
    program.main.compute(2 * SECOND).read_disk(SECOND)
    assert headline(b2a, program.finish())[0] == (
        "make took 3.00 s. For 2.00 s (67%) it was computing. For 1.00 s (33%) it waited for the "
        "device sda (in pread64 of /data).")
    assert "sda" in b2a.report(program)["next"]


@pytest.mark.parametrize("ms, cause", [(20, "running"), (80, "interrupt")])
def test_interrupts_beside_computing_get_advice_unless_they_are_few(b2a, ms, cause):
    program = Program()
    program.main.compute(SECOND).event("interrupt.time", context=SOFTIRQ, kind=1, number=3,
                                       ns=ms * MS)
    report = b2a.report(program.finish())
    assert report["verdict"]["cause"] == cause
    assert ("NET_RX" in (report["next"] or "")) == (cause == "interrupt")


def test_a_command_that_has_not_ended_is_followed_into_its_child(b2a):
    program = Program()
    program.main.start("test").block(NANOSLEEP)
    program.main.block(WAIT4)
    program.last_until(SECOND)
    assert headline(b2a, program)[0].startswith(
        "make had not ended after 1.00 s. For 1.00 s (100%) it waited for test, which was sleeping")


def test_tasks_of_one_name_are_told_apart(b2a):
    program = Program()
    for number, (name, ms) in enumerate((("small.c", 100), ("large.c", 900))):
        child = program.main.start("cc1").compute(10)
        child.event("process.execve", old_tid=child.tid, path="/bin/cc1")
        for file in (program.file(5, "/usr/include/stdio.h"), program.file(6 + number, f"/{name}")):
            child.compute(10).event("syscall.entry", name=X86_64 | READ, file=file)
            child.compute(10).event("syscall.return", name=X86_64 | READ)
        program.main.wait_for(child.compute(ms * MS))
    assert "it waited for cc1 (large.c), which" in headline(b2a, program.finish())[0]
    assert [(task["file"], round(task["ns"] / MS))
            for task in b2a.report(program)["critical_path"][0]["tasks"]] == \
        [("/large.c", 900), ("/small.c", 100)]
    program.control(36, struct.pack("<I", child.tid) + text("cc1\0-O2\0\x1b[2J\0"), ts=child.at)
    assert r"cc1 (cc1 -O2 \x1b[2J)" in headline(b2a, program)[0]


def test_the_subject_follows_from_the_trace_and_the_filters(b2a):
    def subject(*arguments):
        return tuple(b2a.report(*arguments)["subject"].values())

    attached = build()
    attached.note(1, attached.main.tid, state=0)
    assert subject(attached)[:2] == ("threads", "make and others")
    assert subject("--comm", "codegen", build()) == ("threads", "codegen", 2 * SECOND + 41)
    assert subject("--from", "1s", "--to", "1.5s", build()) == ("command", "make", 500 * MS)
    assert subject(Scene()) == ("machine", None, None)


def test_budgets_comparisons_and_tables_know_the_command(b2a):
    b2a.run("--budget", "command:max<1s", build(), status=4)
    assert "running on a CPU; most of all codegen" in b2a.warnings
    b2a.run("--budget", "command:max<3s", build())
    change = b2a.report("--baseline", b2a.as_argument(build(200)), build())["change"]
    assert (change["slower"][0]["kind"], change["culprit"], change["ns"]) == \
        ("command", "codegen", 1800 * MS)
    assert b2a.report("--baseline", b2a.as_argument(build(1900)), build())["change"]["slower"] == []
    database = b2a.database(build())
    assert database.rows("SELECT comm, cause, via FROM critical_path ORDER BY ns DESC LIMIT 1") == \
        [("codegen", "running", "make > sh")]
    assert database.one("SELECT ts, dur FROM operations WHERE kind = 'command'") == \
        (START + 1000, database.one("SELECT sum(ns) FROM critical_path"))


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("*/*.zst")), ids=lambda path: path.name)
def test_the_path_of_a_real_trace_adds_up(b2a, path):
    report = b2a.report(path, status=(0, 3))
    if report["subject"]["kind"] != "machine":
        assert sum(path_of(report).values()) > 0
    assert headline(b2a, path)[0] == report["findings"][0]


@pytest.mark.integration
def test_a_long_history_goes_to_a_temporary_file(tmp_path):
    def convert(folder, file_size=resource.RLIM_INFINITY):
        def limit():
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (file_size, file_size))

        return subprocess.run([B2A, "-F", "why", "--tid", "101", "trace"], cwd=tmp_path, text=True,
                              capture_output=True, preexec_fn=limit,
                              env=os.environ | {"TMPDIR": str(folder)})

    with (tmp_path / "trace").open("wb") as file:
        subprocess.run([BUILD / "tests/synthesize", "waiters", "4500000", "2", "2"], stdout=file,
                       check=True)
    whole = convert(tmp_path)
    assert "waited for the device" in whole.stdout and "cannot show" not in whole.stdout
    assert os.listdir(tmp_path) == ["trace"]
    for result, words in ((convert(tmp_path, 4096), "cannot write a temporary file in"),
                          (convert(tmp_path / "none"), "cannot make a temporary file in")):
        assert result.returncode == 1 and words in result.stderr and result.stdout == ""
