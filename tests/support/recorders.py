"""The ways to make a trace, behind one interface, so that one suite tests them all."""

import functools
import itertools
import re
import shlex
import subprocess
from pathlib import Path

from guest.archive import locked

from .converter import Converter
from .paths import B2A, EXAMPLES, HANG, LKET, SOURCE, WORKLOAD

numbers = itertools.count()
shared_recordings = {}

# Shell that leaves cat asleep in a read of ./fifo, and shell that ends it with the script.
BLOCK_A_READ = ("mkfifo fifo; cat 0<> fifo > /dev/null 2>&1 & echo $! > reader; "
                'until grep -q "(cat) S" /proc/$!/stat; do sleep 0.05; done')
UNBLOCK_AT_EXIT = "trap 'kill $(cat reader)' EXIT"


def compiling(script):
    """A worker that needs the same module waits, and then finds it in SystemTap's cache."""
    return locked(f"stap-{Path(script).name}")


@functools.cache
def compile_script(release, script, *flags):
    """Returns the module, which stays in SystemTap's cache."""
    with compiling(script):
        result = subprocess.run([LKET, "stap", "-r", release, "-p4", *flags, script],
                                capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()


@functools.cache
def compile_plainly(release, example, *arguments):
    """As the manual says to use plain stap, in a checkout."""
    command = shlex.join(map(str, ["-r", release, "-p4", EXAMPLES / example, *arguments]))
    with compiling(example):
        result = subprocess.run(f'eval "$({shlex.quote(str(LKET))} env -r {release})" && '
                                f"stap -I tapset {command}",
                                shell=True, cwd=SOURCE, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert not re.search("WARNING: (?!Kernel function symbol)", result.stderr), result.stderr
    return result.stdout.strip()


def workload(*arguments):
    return shlex.join(map(str, [WORKLOAD, *arguments]))


def until_recording(trace="trace"):
    """The tapset writes its header before its probes are live, so wait for a traced sleep."""
    return f"until {B2A} -e syscall {trace} 2>/dev/null | grep -q sleep; do sleep 0.3; done"


def until_seen(count, word="getppid", trace="trace"):
    """Until that many calls have reached the file."""
    return (f"until [ $({B2A} -e syscall.entry {trace} 2>/dev/null | grep -c {word}) -ge {count} ];"
            " do sleep 0.3; done")


def contend_for(path, seconds):
    """Shell in which one flock waits for another, for at least that long."""
    hold = f': > held; until grep -qe "->" /proc/locks; do sleep 0.05; done; sleep {seconds}'
    return (f"flock {path} sh -c '{hold}' & until [ -e held ]; do sleep 0.05; done; "
            f"flock {path} true")


class Recording:
    def __init__(self, folder, result):
        self.folder = folder
        self.result = result
        self.files = sorted(folder.glob("trace*"))
        self.converter = Converter(B2A, folder)
        lines = reversed(re.findall(r"(?m)^(\w+) (-?\d+)$", result.stdout))
        self.told = {name: int(value) for name, value in lines}

    @functools.cached_property
    def db(self):
        try:
            return self.converter.database(*self.files)
        except AssertionError as error:
            error.add_note(f"The recorder said: {self.result.stderr[-2000:]}")
            raise

    @property
    def whole(self):
        """The database of a trace that must have lost nothing."""
        assert self.db.rows("SELECT * FROM losses") == []
        return self.db


class Recorder:
    """`machine` runs scripts as root, and has a folder that it shares with the tests."""

    def __init__(self, machine):
        self.machine = machine

    def capture(self, script, check=True, timeout=HANG):
        """Runs a script that leaves files named trace* in its working folder."""
        folder = self.machine.share / f"recording{next(numbers)}"
        folder.mkdir()
        result = self.machine.run(
            f'work=$(mktemp -d -p /dev/shm); cd "$work"; (set -e\n{script}\n); status=$?\n'
            f'cp -p trace* {shlex.quote(str(folder))} 2>/dev/null; rm -rf "$work"; exit $status',
            timeout, check)
        return Recording(folder, result)

    def record(self, command, before="", after="", **options):
        return self.capture(f"{before}\n{self.command_line(command=command, **options)}\n{after}")

    def shared(self, command, before=""):
        """As record(), made once for all tests that ask alike. Give those one xdist_group."""
        key = (self.name, self.machine, command, before)
        if key not in shared_recordings:
            shared_recordings[key] = self.record(command, before)
        return shared_recordings[key]


class Tapset(Recorder):
    name = "tapset"

    def module(self, script=EXAMPLES / "everything.stp", *flags):
        return shlex.quote(compile_script(self.machine.kernel.release, script, *flags))

    def command_line(self, command=None, pid=None, output="trace", small_buffer=False,
                     only_syscalls=False, events="all", module=None):
        if only_syscalls or events == "default":
            module = self.module(EXAMPLES / ("disk-io.stp" if only_syscalls else "slow-io.stp"))
        scope = f"-c {shlex.quote(command)}" if command else f"-x {pid}" if pid else ""
        return (f"staprun {'' if output == '-' else '-o ' + output} {'-b 1' * small_buffer} "
                f"{scope} {module or self.module()}")


class Bpf(Recorder):
    name = "bpf"

    def command_line(self, command=None, pid=None, output="trace", small_buffer=False,
                     only_syscalls=False, events="all", options=""):
        scope = f"-- {command}" if command else f"-p {pid}" if pid else "-a"
        # A guest takes seconds to clear the default buffers, which only storms of syscalls need.
        by_default = only_syscalls or isinstance(self.machine, ThisMachine)
        buffer = "--buffer 64K" if small_buffer else "" if by_default else "--buffer 8M"
        return (f"{shlex.quote(str(LKET))} record -o {output} {buffer} "
                f"-e {'syscall' if only_syscalls else events} {options} {scope}")


class Light(Bpf):
    def command_line(self, *arguments, options="", **more):
        return super().command_line(*arguments, options=f"--light {options}", **more)


class ThisMachine:
    """Stands in for a guest, for tests that trace nothing but commands of their own."""

    series, compiler_prefix, root = "here", "", "/"

    def __init__(self, share):
        self.share = share

    def run(self, script, timeout=HANG, check=True):
        result = subprocess.run(["bash", "-c", script], stdin=subprocess.DEVNULL, timeout=timeout,
                                capture_output=True, text=True, errors="replace")
        assert not check or result.returncode == 0, result.stdout + result.stderr
        return result


# Shell for the number of BPF programs and SystemTap modules in the guest.
ATTACHED = f"$(( $({workload('count-programs')} | tail -1) + $(grep -c ^stap_ /proc/modules; :) ))"
