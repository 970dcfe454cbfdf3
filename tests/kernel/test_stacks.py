"""lket record --stacks, on programs that have no frame pointers."""

import subprocess

import pytest

from support.devices import CLEAN_UP, ext4, mapped, scsi_disk, slow_disk
from support.stacks import IS_BLOCKED, line_of, record_waits, report_of, waiter, waits_for_the_lock

MODES = pytest.mark.parametrize("mode", ["", "--light"], ids=["full", "light"])


@MODES
def test_a_slow_call_has_its_functions_and_lines(any_bpf, mode):
    program = waiter(any_bpf)
    recording = record_waits(any_bpf, *(f"{program} {way}" for way in (2, "thread", "signal", 200)),
                             options=mode)
    plain, in_thread, in_handler, deep = waits_for_the_lock(any_bpf, recording)
    assert plain["stack"][:7] == ["flock", "take_lock", "save", *["descend"] * 3, "main"]
    assert plain["stack_lines"][1:3] == [line_of("the wait"), line_of("the inlined call")]
    assert plain["stack"][-1] == "_start"
    assert in_thread["stack"][2:4] == ["save", "in_thread"] and len(in_thread["stack"]) == 6
    assert in_handler["stack"][3] == "on_signal" and "main" in in_handler["stack"]
    assert set(deep["stack"][3:-1]) == {"descend"} and deep["stack"][-1] == "[too deep]"
    site = report_of(any_bpf, recording, "--comm", "waiter")["by_call_site"][0]
    assert (site["name"], site["count"]) == \
        (f"flock in take_lock ({line_of('the wait').rpartition('/')[2]})", 4)
    assert b"hunter2" not in recording.files[0].read_bytes()
    folded = recording.converter.run("-F", "folded", *recording.files)
    assert "main;descend;descend;descend;save;take_lock;" in folded and \
        ";flock_[k];lock_[cause] " in folded


def test_a_static_program_and_one_without_tables(quick_bpf):
    static = waiter(quick_bpf, "-static")
    (wait,) = waits_for_the_lock(quick_bpf, recording := record_waits(quick_bpf, f"{static} 0"))
    assert wait["stack"][1:5] == ["take_lock", "save", "descend", "main"]
    assert report_of(quick_bpf, recording)["by_call_site"][0]["name"].startswith("flock in take_")
    bare = waiter(quick_bpf, "-g0", "-fno-asynchronous-unwind-tables", "-fno-unwind-tables",
                  "-fno-omit-frame-pointer")
    (wait,) = waits_for_the_lock(quick_bpf, record_waits(quick_bpf, f"{bare} 0"))
    marker = ["[a caller may be missing]"] * (quick_bpf.machine.series == "arm64")
    assert wait["stack"][1:4 + len(marker)] == ["save", *marker, "descend", "main"]


def test_a_stripped_program_is_named_by_its_debug_file(quick_bpf, tmp_path):
    program, prefix = waiter(quick_bpf), quick_bpf.machine.compiler_prefix
    (folder := tmp_path / "debug").mkdir()
    subprocess.run([f"{prefix}objcopy", "--only-keep-debug", program, folder / "waiter.debug"],
                   check=True)
    subprocess.run([f"{prefix}strip", program], check=True)
    recording = record_waits(quick_bpf, f"{program} 0")
    (wait,) = waits_for_the_lock(quick_bpf, recording)
    assert [name[:9] for name in wait["stack"][1:4]] == ["waiter+0x"] * 3
    named = report_of(quick_bpf, recording, "--symbols", folder, "--comm", "waiter")["slowest"][0]
    assert named["stack"][1:5] == ["take_lock", "save", "descend", "main"]


def test_only_what_is_slow_enough_has_one(quick_bpf):
    recording = record_waits(quick_bpf, f"{waiter(quick_bpf)} 0", options="--slow-stacks 1h")
    (wait,) = waits_for_the_lock(quick_bpf, recording)
    assert wait["stack"] == []
    assert any("stacks are for calls of 3600.00s or more" in caveat
               for caveat in report_of(quick_bpf, recording)["caveats"])


@MODES
def test_a_fault_has_the_line_that_touched_the_page(bpf, mode):
    recording = bpf.record(f"{waiter(bpf)} touch disk", slow_disk(200), events="default",
                           options=f"--stacks {mode}")
    fault = report_of(bpf, recording, "--device", "nullb0")["slowest"][0]
    assert fault["stack"][:2] == ["touch", "main"]
    assert fault["stack_lines"][0] == line_of("the fault")


def test_a_thread_that_is_kept_from_its_cpu(bpf):
    spin = f"taskset -c 0 {waiter(bpf)} spin"
    recording = bpf.record(f"sh -c '{spin} & {spin}; wait'", events="default",
                           options="--stacks --light")
    sites = report_of(bpf, recording, "--comm", "waiter")["by_call_site"]
    assert sum(site["count"] for site in sites if site["name"].startswith("stall in spin ")) >= 4


@pytest.mark.parametrize("options", ["", "--light --flight 1M"], ids=["at-the-end", "in-a-dump"])
def test_a_call_that_hangs_from_before_the_start(every_bpf, options):
    record = every_bpf.command_line(pid="$victim", events="default", output="trace.lket",
                                    options=f"--stacks {options}")
    is_live = "until ls -l /proc/$!/fd | grep -q signalfd; do sleep 0.2; done"
    recording = every_bpf.capture(f"""{CLEAN_UP}
        exec 9> lock; flock 9; {waiter(every_bpf)} 1 9>&- & {IS_BLOCKED}; victim=$!
        later kill $victim
        {record} & {is_live}; sleep 1.5
        {'kill -USR1 $!; until [ -e trace.0001.lket ]; do sleep 0.1; done' if options else ''}
        kill -INT $!; wait $!""")
    (stuck,) = report_of(every_bpf, recording)["stuck"]
    assert stuck["stack"][1:6] == ["take_lock", "save", "descend", "descend", "main"]


def test_a_later_file_names_its_stacks_again(quick_bpf):
    program = waiter(quick_bpf)
    next_file = "sh -c 'kill -USR1 $0; until [ -e trace.0002 ]; do sleep 0.05; done' $PPID"
    recording = record_waits(quick_bpf, f"{program} 0", f"{next_file}; {program} 0",
                             options="--rotate 64M")
    del recording.files[0]
    (wait,) = waits_for_the_lock(quick_bpf, recording)
    assert wait["stack"][1:4] == ["take_lock", "save", "descend"]


def test_a_return_probe_hides_no_caller(any_bpf):
    program = waiter(any_bpf)
    recording = record_waits(any_bpf, f"{program} 2", options=f"--uprobe {program}:descend")
    (wait,) = waits_for_the_lock(any_bpf, recording)
    assert wait["stack"][1:7] == ["take_lock", "save", *["descend"] * 3, "main"]


def test_a_library_that_was_replaced_under_the_process(quick_bpf):
    record = quick_bpf.command_line(pid="$victim", events="default", output="trace.lket",
                                    options="--stacks --duration 1.5s")
    recording = quick_bpf.capture(f"""{CLEAN_UP}
        cp $(grep -om1 '/.*/libc.so.6' /proc/self/maps) .; exec 9> lock; flock 9
        LD_LIBRARY_PATH=. {waiter(quick_bpf)} 0 9>&- & {IS_BLOCKED}; victim=$!
        later kill $victim; rm libc.so.6; echo other > libc.so.6
        {record}""")
    (stuck,) = report_of(quick_bpf, recording)["stuck"]
    assert stuck["stack"][1:5] == ["take_lock", "save", "descend", "main"]


@pytest.mark.extended
def test_a_program_on_a_hung_disk_does_not_hang_the_recorder(bpf):
    record = bpf.command_line(pid="$victim", events="default", output="trace.lket",
                              options="--stacks --duration 1.5s")
    recording = bpf.capture(
        scsi_disk() + mapped("vg-data", "0 131072 linear $below 0") + ext4() + f"""
        cp {waiter(bpf, '-static')} mnt/waiter; sync; echo 3 > /proc/sys/vm/drop_caches
        blockdev --setra 0 disk; exec 9> lock; flock 9
        mnt/waiter 0 9>&- & {IS_BLOCKED}; victim=$!; later "kill $victim; wait $victim"
        dmsetup suspend --noudevsync --nolockfs vg-data; later dmsetup resume --noudevsync vg-data
        {record}""")
    (stuck,) = report_of(bpf, recording)["stuck"]
    assert stuck["stack"][0].startswith("waiter+0x")
