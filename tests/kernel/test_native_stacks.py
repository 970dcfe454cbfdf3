"""Native programs as people build and install them, and samples of their time."""

import os
import re
import shutil
import socket
import subprocess

import pytest

from support.applications import APPLICATIONS, build
from support.devices import CLEAN_UP
from support.paths import LKET
from support.stacks import (IS_BLOCKED, frames_of, line_of, record_waits, report_of, steps_of,
                            waiter, waits_for_the_lock)

OWN = ["take_lock", "save", "descend", "main"]
SPLIT = "objcopy --only-keep-debug waiter $debug; strip waiter"
LINKED = f"{SPLIT}; objcopy --add-gnu-debuglink=$debug waiter"
GOS = ["go", *os.environ.get("LKET_GOS", "").split()]


def shell(folder, script):
    subprocess.run(["bash", "-ec", script], cwd=folder, check=True)


def wait_of(recorder, command):
    (wait,) = waits_for_the_lock(recorder, record_waits(recorder, command))
    return wait


@pytest.mark.parametrize("flags, packaging", [
    pytest.param("-Wl,--build-id=none", f"debug=waiter.dbg; {LINKED}", id="link-with-no-id"),
    pytest.param("", f"mkdir .debug; debug=.debug/waiter; {LINKED}", id="link-of-its-own-name"),
    pytest.param("-fno-asynchronous-unwind-tables", f"debug=waiter.dbg; {LINKED}",
                 id="debug-frame"),
    pytest.param("", "objcopy --compress-debug-sections=zstd waiter", id="zstd"),
    pytest.param("-flto", "", id="lto"),
    pytest.param("-gsplit-dwarf", "", id="split-dwarf")])
def test_debug_information_is_found(bpf_here, flags, packaging):
    program = waiter(bpf_here, *flags.split())
    shell(program.parent, packaging)
    frames = frames_of(wait_of(bpf_here, f"{program} 0"))
    assert frames[1:3] == [("take_lock", line_of("the wait")),
                           ("save", line_of("the inlined call"))]
    assert [name for name, _ in frames[3:5]] == OWN[2:]


def test_names_from_minidebuginfo(bpf_here):
    program = waiter(bpf_here)
    shell(program.parent, f"""debug=mini; {SPLIT}; objcopy -S -K save -K descend -K main mini
        xz mini; objcopy --add-section .gnu_debugdata=mini.xz waiter""")
    assert wait_of(bpf_here, f"{program} 0")["stack"][1:4] == OWN[1:]


@pytest.mark.integration
def test_debug_information_from_debuginfod(bpf_here, tmp_path):
    program = waiter(bpf_here)
    build_id = re.search(r"Build ID: (\w+)", subprocess.getoutput(f"readelf -n {program}"))[1]
    (served := tmp_path / "served/buildid" / build_id).mkdir(parents=True)
    shell(program.parent, f"debug={served}/debuginfo; {SPLIT}")
    recording = record_waits(bpf_here, f"{program} 0")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = str(free.getsockname()[1])
    with subprocess.Popen(["python3", "-um", "http.server", "-b", "127.0.0.1", port],
                          cwd=tmp_path / "served", stdout=subprocess.PIPE) as server:
        try:
            server.stdout.readline()
            report = recording.converter.report("--comm", "waiter", *recording.files, environment={
                "DEBUGINFOD_URLS": f"http://127.0.0.1:{port}", "no_proxy": "127.0.0.1",
                "DEBUGINFOD_CACHE_PATH": str(tmp_path / "cache")})
        finally:
            server.terminate()
    assert report["slowest"][0]["stack"][1:5] == OWN


def test_what_clang_inlines_in_a_namespace(bpf_here):
    program = build(bpf_here.machine, "namespaced.cc", "-O2", "-g", compiler="clang++")
    assert frames_of(wait_of(bpf_here, program))[1:3] == [
        ("books::take_lock", line_of("the wait", "namespaced.cc")),
        ("books::save", line_of("the inlined call", "namespaced.cc"))]


@pytest.mark.integration
@pytest.mark.parametrize("linking", ["-pie", "-static"])
def test_musl_has_no_unwind_tables(bpf_here, linking):
    program = build(bpf_here.machine, "waiter.c", "-O2", "-g", linking, compiler="musl-gcc")
    recording = record_waits(bpf_here, f"{program} 0", f"{program} thread")
    plain, in_thread = waits_for_the_lock(bpf_here, recording)
    assert (plain["stack"][1:5], in_thread["stack"][1:4]) == (OWN, [*OWN[:2], "in_thread"])
    steps = steps_of(report_of(bpf_here, recording, "--comm", "waiter"), "waiter")
    assert any(step["operation"] == "futex" and "main" in step["stack"] for step in steps)


@pytest.mark.integration
def test_rust(bpf_here):
    program = bpf_here.machine.share / "books"
    subprocess.run([shutil.which("rustc", path="/usr/bin"), "-O", "-g", "-o", program,
                    APPLICATIONS / "waiter.rs"], check=True)
    wait = wait_of(bpf_here, program)
    assert wait["stack"][1:4] == \
        ["waiter::take_lock", "<waiter::Ledger as waiter::Post>::post", "waiter::main"]
    assert [line.rpartition("/")[2] for line in wait["stack_lines"][1:3]] == \
        ["waiter.rs:17", "waiter.rs:23"]


def build_go(recorder, go, source, *flags):
    program = recorder.machine.share / "books"
    for_arm = {"GOARCH": "arm64", "CC": "aarch64-linux-gnu-gcc"}
    subprocess.run([go, "build", *flags, "-o", program, APPLICATIONS / source], check=True,
                   env=os.environ | {"GO111MODULE": "off", "CGO_ENABLED": "1", "CC": "gcc"} |
                   (for_arm if recorder.machine.compiler_prefix else {}))
    return program


@pytest.mark.integration
@pytest.mark.parametrize("go", GOS)
@pytest.mark.parametrize("flags", ["-trimpath", "-ldflags=-s -w", "-buildmode=pie"])
def test_go_agrees_with_its_runtime(any_bpf, go, flags, tmp_path):
    program = build_go(any_bpf, go, "waiter.go", flags)
    recording = record_waits(any_bpf, program)
    told = [tuple(line.split()) for line in recording.files.pop().read_text().splitlines()]
    (elsewhere := tmp_path / "copies").mkdir()
    shutil.copy(program, elsewhere)
    program.unlink()
    report = report_of(any_bpf, recording, "--symbols", elsewhere, "--comm", "books")
    (wait,) = (row for row in report["slowest"] if row["name"] == "flock")
    assert [name for name, _ in told[:3]] == ["main.takeLock", "main.inlined", "main.save"]
    assert frames_of(wait)[-len(told):] == told
    assert "flock in main.takeLock (waiter.go:27)" in [row["name"] for row in
                                                       report["by_call_site"]]


@pytest.mark.integration
@pytest.mark.parametrize("go", GOS)
def test_c_that_go_has_called(any_bpf, go):
    stack = wait_of(any_bpf, build_go(any_bpf, go, "waiter_cgo.go"))["stack"]
    assert stack[1] == "take_lock"
    assert stack[-4:] == ["main.save", "main.main", "runtime.main", "runtime.goexit"]


def test_another_stack_and_code_that_has_moved(any_bpf):
    program = waiter(any_bpf)
    in_handler, moved = waits_for_the_lock(
        any_bpf, record_waits(any_bpf, f"{program} altstack", f"{program} moved"))
    assert re.search("save on_signal .* interrupt_on_another_stack main",
                     " ".join(in_handler["stack"]))
    assert moved["stack"][1:5] == OWN


@pytest.mark.integration
def test_a_stack_agrees_with_gdb(bpf_here):
    program = waiter(bpf_here)
    recording = bpf_here.record("bash job", f"""cat > job <<'END'
        exec 9> lock; flock 9; {program} 3 9>&- & {IS_BLOCKED}
        gdb -q -batch -p $! -ex bt > trace-gdb 9>&-; sleep 0.1; flock -u 9; wait\nEND""",
                                events="default", options="--stacks")
    told = re.findall(r"(?m)^#\d+ +(?:0x\w+ in )?(\w+) \(.*? at (\S+)$",
                      recording.files.pop().read_text())[-7:]
    assert [name for name, _ in told] == ["take_lock", "save", *["descend"] * 4, "main"]
    assert frames_of(waits_for_the_lock(bpf_here, recording)[-1])[1:8] == told


@pytest.mark.parametrize("replacement", ["cp waiter new", "cp /bin/true new"],
                         ids=["by-itself", "by-another"])
def test_a_program_that_was_replaced(bpf_here, replacement):
    shown = bpf_here.capture(f"""{CLEAN_UP}
        cp {waiter(bpf_here)} .; exec 9> lock; flock 9; ./waiter 0 9>&- & {IS_BLOCKED}
        later kill $!; {replacement}; mv new waiter
        {LKET} why -p $! --duration 1.2s""").result.stdout
    assert "in take_lock (waiter.c:" in shown


def test_a_library_is_found_once_the_main_thread_has_exited(quick_bpf):
    record = quick_bpf.command_line(pid="$!", events="none",
                                    options="--uprobe libc:usleep --duration 0.5s")
    recording = quick_bpf.capture(f"""{CLEAN_UP}
        {waiter(quick_bpf)} leader-gone & later kill $!
        until grep -q zombie /proc/$!/status; do sleep 0.05; done; {record}""")
    assert "usleep.entry" in recording.converter.run(*recording.files)


@pytest.mark.integration
@pytest.mark.not_in("arm64")
def test_a_containers_own_debug_files(bpf):
    program = waiter(bpf, "-static")
    shown = bpf.capture(f"""{CLEAN_UP}
        id=$(readelf -n {program} | sed -n 's/.*Build ID: //p')
        debug=root/usr/lib/debug/.build-id/${{id:0:2}}/${{id:2}}.debug; mkdir -p ${{debug%/*}}
        cp {program} .; {SPLIT}; mv waiter root; exec 9> root/lock; flock 9
        unshare -m sh -c 'mount --bind root root; cd root; exec chroot . /waiter 0' 9>&- &
        {IS_BLOCKED}; later kill $!
        {LKET} why --buffer 8M -p $! --duration 1.5s""").result.stdout
    assert "in take_lock (waiter.c:" in shown


def longest_row(recorder, way, cause):
    recording = recorder.record(f"{waiter(recorder)} {way}", events="default", options="--stacks")
    return next(row for row in report_of(recorder, recording)["critical_path"]
                if row["cause"] == cause)


def test_time_on_a_cpu_has_its_code_and_the_kernels(every_bpf):
    row = longest_row(every_bpf, "fill", "running")
    site = row["code"][0]
    assert (site["function"], site["line"]) == ("fill_pages", line_of("the work in the kernel"))
    assert site["kernel_ns"] > site["ns"] / 2 > row["ns"] / 4
    assert any("read" in function for function in row["kernel_stack"])


def test_the_vdso_is_no_code_of_the_programs(quick_bpf):
    row = longest_row(quick_bpf, "clock", "running")
    assert row["stack"][0] == "[vdso]" and row["code"][0]["function"] == "read_clock"


def test_short_waits_are_sampled_by_their_time(bpf_here):
    """The one function has twelve times as many waits, and twice to three times the time."""
    code = {site["function"]: site for site in longest_row(bpf_here, "naps", "sleep")["code"]}
    assert code["nap_often"]["ns"] > code["nap_seldom"]["ns"] > code["nap_often"]["ns"] / 10
    assert code["nap_often"]["samples"] > 10


def test_why_takes_stacks_unless_told_not_to(quick_bpf):
    command = f"-- {waiter(quick_bpf)} spin"
    assert "in spin (waiter.c:" in quick_bpf.capture(f"{LKET} why {command}").result.stdout
    assert "spin" not in quick_bpf.capture(f"{LKET} why --no-stacks {command}").result.stdout
