"""Functions, tracepoints, stacks and flame graphs."""

import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

from support import devices
from support.applications import APPLICATIONS, build
from support.recorders import workload

FRAMES = "-fno-omit-frame-pointer"
NANOSECONDS = {"ns": 1, "us": 1e3, "ms": 1e6, "s": 1e9}


def folded(recording, *options):
    lines = recording.converter.run("-F", "folded", *options, *recording.files).splitlines()
    return {line.rpartition(" ")[0]: int(line.rpartition(" ")[2]) for line in lines}


def weight_of(stacks, frames):
    return sum(weight for stack, weight in stacks.items() if frames in stack)


def test_functions_with_debug_information(any_bpf):
    program = build(any_bpf.machine, "functions.cc", "-g", compiler="g++")
    database = any_bpf.record(program, events="none",
                              options=f"--stacks --uprobe '{program}:shop::*'").whole
    assert database.one("SELECT item, discount, count, user_stack FROM shop__price_entry") == \
        ("tea", None, 3, "shop::price;main")
    assert database.one("SELECT name, text, ret, dur > 5e6 FROM spans WHERE text NOT NULL") == \
        ("shop::price", "tea", -3, 1)
    assert database.one("SELECT code FROM shop__price_2_entry") == 41
    assert database.rows("SELECT depth, ret FROM spans WHERE name = 'shop::descend' AND dur > 0") \
        == [(depth, 70 - depth) for depth in range(70, -1, -1)]
    assert database.one("SELECT user_stack FROM shop__descend_entry WHERE levels = 68") == \
        "shop::descend;" * 3 + "main"


@pytest.mark.parametrize("flags", ["-O0", "-O2", "-O2 -fno-plt -fcf-protection"])
def test_exceptions_and_tail_calls(quick_bpf, flags):
    flags = [flag for flag in flags.split() if flag != "-fcf-protection" or
             not quick_bpf.machine.compiler_prefix]
    program = build(quick_bpf.machine, "leavers.cc", "-g", *flags, compiler="g++")
    recording = quick_bpf.record(program, events="none", options=f"--uprobe '{program}:leave::*'")
    assert recording.told["sum"] == 4
    assert recording.whole.rows("SELECT substr(name, 8), ret, depth FROM spans ORDER BY ts") == [
        ("catcher", 1, 0), ("thrower", 0, 1), ("catcher", -1, 0), ("thrower", None, None),
        ("catcher", 5, 0), ("thrower", 4, 1), ("catcher", -1, 0), ("thrower", None, None),
        ("longer_nap", 0, 0), ("nap", 0, 1)]
    assert recording.db.one("SELECT min(dur) FROM spans WHERE name LIKE '%nap'") > 10e6


@pytest.mark.parametrize("symbol, row", [
    ("_ZN4shop5priceEl(code:int) -> int", (41, 42)), ("shop::price(long)", (41, 42)),
    ("_ZN4shop5priceEPKc*(item:string)->int32", ("tea", -3))])
def test_functions_without(quick_bpf, symbol, row):
    program = build(quick_bpf.machine, "functions.cc", compiler="g++")
    recording = quick_bpf.record(program, events="none", options=f"--uprobe '{program}:{symbol}'")
    entry, exit = (list(event["fields"].values())[0]
                   for event in recording.converter.events("-e", "shop*", *recording.files))
    assert (entry, exit) == row


def test_three_to_one_in_the_flame_graph(quick_bpf):
    program = build(quick_bpf.machine, "allocate.c", "-O2", FRAMES)
    # With 20,000 random samples, the tolerance below is six standard deviations.
    recording = quick_bpf.record(f"{program} 20000", events="none",
                                 options="--no-children --stacks --uprobe libc:malloc --sample 4K")
    symbols = ("--symbols", quick_bpf.machine.root)
    stacks = folded(recording, *symbols)
    assert sum(stacks.values()) == pytest.approx(80e6, abs=2 * 4096)
    recording.converter.run("-o", "flame.svg", *symbols, *recording.files)
    widths = {frame[2].text: float(frame.get("width").rstrip("%"))
              for frame in ElementTree.parse(recording.folder / "flame.svg").findall("{*}svg")}
    assert widths["much"] / widths["little"] == pytest.approx(3, rel=0.1)
    assert stacks.keys() >= {"allocate;main;work;much;malloc", "allocate;main;work;little;malloc"}


def test_symbols_after_the_program_has_changed(bpf_here):
    folder = bpf_here.machine.share
    program = build(bpf_here.machine, "allocate.c", "-O2", "-g", FRAMES)
    (folder / "kept").mkdir()
    subprocess.run("objcopy --only-keep-debug allocate kept/allocate.debug; strip allocate; "
                   "cp allocate kept/", shell=True, cwd=folder, check=True)
    recording = bpf_here.record(f"{program} 10", events="none",
                                options="--no-children --stacks --uprobe libc:malloc --weight arg1")
    assert not weight_of(folded(recording), "much") and weight_of(folded(recording), "allocate+0x")
    build(bpf_here.machine, "allocate.c", "-O1")
    assert not weight_of(folded(recording), ";main;")
    assert "that was traced is not here" in recording.converter.warnings
    assert weight_of(folded(recording, "--symbols", folder / "kept"), "main;work;much;") == 30000
    assert weight_of(folded(recording, "--symbols", folder / "kept", "--weight", "count"),
                     ";little;") == 10


def test_a_missing_frame_pointer_is_named(quick_bpf):
    program = build(quick_bpf.machine, "allocate.c", "-O2", "-fomit-frame-pointer")
    recording = quick_bpf.record(f"{program} 1", events="none",
                                 options="--no-children --stacks --uprobe libc:malloc --entry-only")
    assert weight_of(folded(recording, "--symbols", quick_bpf.machine.root),
                     "[callers missing: no frame pointer];much;malloc") == 1
    assert "-fno-omit-frame-pointer" in recording.converter.warnings


def test_time_off_cpu(any_bpf):
    program = build(any_bpf.machine, "allocate.c", "-O2", "-static", FRAMES)
    recording = any_bpf.record(program, events="none",
                               options="--stacks --tracepoint sched:sched_switch")
    stacks = folded(recording, "--weight", "off-cpu", "--comm", "allocate")
    uncounted = re.search(r"up to ([\d.]+)(\w+) of time off CPU", recording.converter.warnings)
    # Only a guest is sure to report every switch.
    assert not uncounted or any_bpf.machine.series == "here"
    if any_bpf.machine.series == "rt":  # which lets no page be looked up at a switch
        assert 195e6 < weight_of(stacks, "do_nanosleep_") == weight_of(
            {stack: ns for stack, ns in stacks.items() if "[unknown]" in stack}, "do_nanosleep_")
        return
    asleep = {stack: ns for stack, ns in stacks.items()
              if re.search(";main;work;.*do_nanosleep_", stack)}
    assert "[unknown]" not in "".join(asleep)
    in_libc = "(clock_nanosleep|__internal_syscall_cancel);"  # the latter since glibc 2.41
    assert all(stack.endswith("schedule_[k]") and re.search(in_libc, stack) for stack in asleep)
    assert recording.whole
    napped = int(re.search(r"napped (\d+)", recording.result.stderr)[1])
    at_most = float(uncounted[1]) * NANOSECONDS[uncounted[2]] if uncounted else 0
    assert 195e6 - at_most < sum(asleep.values()) < napped


@pytest.mark.integration
def test_the_allocations_of_java(bpf_here):
    folder = bpf_here.machine.share
    home = Path("/usr/lib/jvm/default-java")
    subprocess.run([home / "bin/javac", "-d", folder, APPLICATIONS / "Allocate.java"], check=True)
    recording = bpf_here.record(
        f"{home}/bin/java -Xmx256m -cp {folder} Allocate", events="none",
        options=f"--stacks --uprobe '{home}/lib/server/libjvm.so:AllocTracer::send_allocation_*' "
                "--sample 512K --no-children")
    assert sum(folded(recording).values()) == pytest.approx(1280 << 20, rel=0.2)
    assert "leaving out AllocTracer::send_allocation_requiring_gc" in recording.result.stderr


def test_any_tracepoint(bpf):
    recording = bpf.record(
        "sh -c 'echo x | dd of=mnt/new conv=fsync; mv mnt/new mnt/newer'", events="none",
        before=devices.null_disk("memory_backed=1") + devices.ext4() +
        devices.in_background(f"sh -c 'while :; do {workload('storm', 10, 1)}; done'"),
        options="--tracepoint 'ext4:ext4_sync_file_*' --tracepoint sched:sched_process_exec "
                "--tracepoint block:block_rq_complete --tracepoint 'syscalls:sys_enter_rename*' "
                "--tracepoint sys_enter_getppid --tracepoint kmem:kmem_cache_free")
    database = recording.db  # memory is freed in interrupts too, which may find the program busy
    assert set(database.column("SELECT reason FROM losses")) <= {"skipped"}
    assert database.one("SELECT comm, dev, datasync, parent FROM ext4_ext4_sync_file_enter") == \
        ("dd", "nullb0", 0, 2)
    assert shutil.which("dd") in database.column("SELECT filename FROM sched_sched_process_exec")
    assert database.one("SELECT oldname, newname FROM syscalls_sys_enter_renameat2 LIMIT 1") == \
        ("mnt/new", "mnt/newer")
    assert any(re.fullmatch("W[SM]*", rwbs) for rwbs in
               database.column("SELECT rwbs FROM block_block_rq_complete WHERE dev = 'nullb0'"))
    assert "workload" not in database.column("SELECT comm FROM syscalls_sys_enter_getppid")
    assert 0 < database.one("SELECT max(ptr) FROM kmem_kmem_cache_free") < 2**48


def calls_of(database, name):
    return database.one("SELECT count(dur) FROM spans WHERE name = ?", name)


def test_a_compilers_clones_are_the_function(quick_bpf):
    program = build(quick_bpf.machine, "service.c", "-O3", "-g", "-DVERSION=1")
    assert b"fill.constprop.0" in program.read_bytes()
    recording = quick_bpf.record(program, events="none", options=" ".join(
        f"--uprobe {program}:{name}" for name in ("fill", "work", "never_called")))
    database = recording.whole
    assert (calls_of(database, "fill"), calls_of(database, "work")) == (20, 10)
    assert database.rows("SELECT count, step FROM fill_entry ORDER BY ts")[:4] == \
        [(None, None), (0, 3), (None, None), (1, 3)]
    assert "arguments of fill in its copy fill.constprop.0" in recording.result.stderr
    assert re.findall(r":(\w+) never fired", recording.result.stderr) == ["never_called"]


def test_a_function_that_is_also_inlined_says_so(bpf_here):
    program = build(bpf_here.machine, "service.c", "-O3", "-g", "-DVERSION=1", "-Dnoinline=")
    recording = bpf_here.record(program, events="none", options=f"--uprobe {program}:fill")
    assert "fill is also inlined in 2 places" in recording.result.stderr


def test_probes_go_through_the_process(bpf):
    """Two containers have each its own /app/svc. The second one's is replaced on disk."""
    for version in (1, 2, 3):
        build(bpf.machine, "service.c", "-O2", f"-DVERSION={version}", name=f"version{version}")
    options = "--uprobe /app/svc:work --uprobe /app/link:fill -p $second"
    recording = bpf.capture(f"""
        mkdir -p /app one two
        cp {bpf.machine.share}/version1 one/svc; cp {bpf.machine.share}/version2 two/svc
        ln -s /app/svc one/link
        unshare -m sh -c 'mount --bind one /app; exec /app/svc go' & first=$!
        unshare -m sh -c 'mount --bind two /app; exec /app/svc go' & second=$!
        until grep -q libc /proc/$first/maps && grep -q /app/svc /proc/$first/maps &&
            grep -q /app/svc /proc/$second/maps; do sleep 0.1; done
        rm two/svc; cp {bpf.machine.share}/version3 two/svc
        echo first $first; echo second $second
        {bpf.command_line(pid="$first", events="none", options=options)} &
        until [ -s trace ]; do kill -0 $!; sleep 0.1; done
        touch go; wait $!""")
    assert recording.whole.rows("SELECT pid, name, count(dur) FROM spans GROUP BY 1, 2") == [
        (recording.told["first"], "fill", 20), (recording.told["first"], "work", 10),
        (recording.told["second"], "work", 10)]
