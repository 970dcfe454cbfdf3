"""The repository itself."""

import graphlib
import re
import subprocess
import sys

import pytest

from guest.machine import Guest, GuestError
from support import includes as names
from support.paths import BUILD, EXAMPLES, SOURCE


def test_generated_files_are_fresh():
    subprocess.run([sys.executable, "-B", SOURCE / "runtime/format/catalog/generate.py",
                    "--check"], check=True)


def test_every_example_is_run():
    tests = "".join(path.read_text() for folder in ("integration", "kernel", "support")
                    for path in (SOURCE / "tests" / folder).glob("*.py"))
    assert [path.name for path in EXAMPLES.glob("*.stp") if f'"{path.name}"' not in tests] == []


def includes(*folders):
    """Each file, and the project's own headers that it includes."""
    for folder in folders:
        top = SOURCE / folder.split("/")[0]
        for path in (SOURCE / folder).rglob("*.[ch]"):
            yield str(path.relative_to(top)), [
                name for name in re.findall(r'#include "(.*)"', path.read_text())
                if (top / name).exists()]


def test_the_converters_folders_use_only_those_below_them():
    layers = ["format", "reader", "original", "model", "explain", "report", "output", ""]
    found = {name: headers for name, headers in includes("lket-b2a")}

    def layer(name):
        return layers.index(name.split("/")[0] if "/" in name else "")

    assert {layer(name) for name in found} == set(range(len(layers)))
    assert [(name, header) for name, headers in found.items() for header in headers
            if layer(header) > layer(name)] == []


@pytest.mark.parametrize("folders", [
    "lket-b2a", "runtime/record", "runtime/probes", "runtime/cli",
    "runtime/bpf runtime/kernel", "runtime/module runtime/kernel"])
def test_no_files_use_each_other_in_a_circle(folders):
    uses = {}
    for name, headers in includes(*folders.split()):
        uses.setdefault(name[:-2], set()).update({header[:-2] for header in headers} - {name[:-2]})
    assert len(list(graphlib.TopologicalSorter(uses).static_order())) > 10


@pytest.mark.parametrize("folder", ["kernel", "module", "bpf"])
def test_kernel_side_headers_include_what_they_use(folder):
    """So a forward declaration cannot hide a circle either: its name counts as a use."""
    needs = {header: names.needed_by(header) for header in names.headers(folder)}
    assert sum(map(len, needs.values())) > 2 * len(needs)
    assert [f"{header} uses {name} of {other}" for header, needed in needs.items()
            for other, name in needed.items() if other not in names.included_by(header)] == []


def test_the_recorders_meet_only_in_the_kernel_folder():
    def folders_used_by(folder):
        return {header.partition("/")[0] for name, headers in includes(f"runtime/{folder}")
                for header in headers if name != "kernel/access.h"}

    assert folders_used_by("kernel") == {"format", "kernel"}
    assert folders_used_by("module") == {"format", "kernel", "module"}
    assert folders_used_by("bpf") == {"format", "kernel", "bpf"}
    assert "cli" not in folders_used_by("record") | folders_used_by("probes")


def test_the_reader_and_the_analysis_print_nothing():
    assert [path.name for folder in ("format", "reader", "original", "model", "explain", "report")
            for path in (SOURCE / "lket-b2a" / folder).glob("*.[ch]")
            if re.search(r"\b(say|say_all|printf|fprintf)\(", path.read_text().replace(
                "format(printf", ""))] == []


def test_every_bpf_program_has_a_row():
    table = (SOURCE / "runtime/record/program_table.c").read_text()
    symbols = subprocess.run(["readelf", "-sW", BUILD / "record.bpf.o"], capture_output=True,
                             text=True, check=True).stdout
    functions = set(re.findall(r"FUNC +GLOBAL +DEFAULT +(?!2 )\d+ (\w+)", symbols))
    only_on_arm64 = {"pagefault_by_kprobe", "pagefault_end_at_entry", "follow_return"}
    rows = re.findall(r'(?:{ |WITH_KPROBE\()"(\w+)"', table)
    rows += [f"{name}_at_entry" for name in re.findall(r'AT_ENTRY\("(\w+)"', table)]
    assert set(rows) == functions | only_on_arm64


def test_every_error_begins_unset():
    """The first error stays, so one that began as rubbish would hide the real one."""
    bodies = [body for folder in ("lket-b2a", "runtime") for path in (SOURCE / folder).rglob("*.c")
              for body in re.findall(r"(?ms)^{$.*?^}$", path.read_text())]
    assert bodies and [body for body in bodies if re.search(r"\tstruct error \w+;", body)] == []


def test_the_ids_of_2006_stand():
    constants = dict(re.findall(r"global (\w+) = (\d+)",
                                (SOURCE / "tapset/lket_constants.stp").read_text()))
    original = {
        "REGEVT": "REGSYSEVT REGUSREVT", "SYSCALL": "SYSCALL_ENTRY SYSCALL_RETURN",
        "PROCESS": "PROCESS_SNAPSHOT PROCESS_EXECVE PROCESS_FORK",
        "IOSCHED": "IOSCHED_NEXT_REQ IOSCHED_ADD_REQ IOSCHED_REMOVE_REQ",
        "TASK": "TASK_CTXSWITCH TASK_CPUIDLE",
        "SCSI": "SCSI_IOENTRY SCSI_IO_TO_LLD SCSI_IODONE_BY_LLD SCSI_IOCOMP_BY_MIDLEVEL",
        "PAGEFAULT": "PAGEFAULT", "NETDEV": "NETDEV_RECEIVE NETDEV_TRANSMIT"}
    for group_id, (group, hooks) in enumerate(original.items(), start=1):
        assert constants[f"GROUP_{group}"] == str(group_id)
        for hook_id, hook in enumerate(hooks.split(), start=1):
            assert constants[f"HOOKID_{hook}"] == str(hook_id)


@pytest.mark.extended
def test_a_kernel_warning_fails_the_run(boot, tmp_path):
    with Guest(boot("6.1").series, tmp_path, cpus=1) as guest, \
            pytest.raises(GuestError, match="kernel trouble"):
        guest.run("echo '<4>WARNING: CPU: 0 PID: 1 at planted.c:1' > /dev/kmsg\n"
                  f"until grep -q planted {guest.console}; do sleep 0.1; done")


@pytest.mark.extended
def test_it_builds_and_installs_without_clang(tmp_path):
    def run(*command):
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    configured = run(SOURCE / "configure", "CLANG=false", "CFLAGS=-O0", f"--prefix={tmp_path}/usr")
    assert "building without lket record: no clang" in configured.stderr
    assert run("make", "-j2", "install").returncode == 0
    assert "built without BPF" in run("usr/bin/lket", "record", "--", "true").stderr
    assert f"{tmp_path}/usr/share/lket/tapset" in run("usr/bin/lket", "doctor").stdout
    assert run("usr/bin/lket-b2a", SOURCE / "tests/fixtures/2.0-bpf.lket").returncode == 0
