"""A running guest. A kernel oops or warning fails the command during which it appears."""

import re
import shutil
import socket
import subprocess
from pathlib import Path

from support.paths import BUILD, HANG

from . import arm64, kernels
from .archive import Unavailable

KERNEL_TROUBLE = re.compile(
    r"(?m)^\[[ \d.]+\] .*(Oops|BUG[: ]|WARNING: |Kernel panic|general protection fault|"
    r"Call Trace:|detected stall|soft lockup|blocked for more than).*")

# The OOM killer prints a stack. That is no trouble in a command that has announced it.
ANNOUNCE_OOM = "echo '<0>an OOM kill is staged' > /dev/kmsg"
OOM_STACK = re.compile(r"invoked oom-killer(.*\n){1,8}?.*Call Trace:")

# QEMU keeps translated code by its address. With random addresses it would translate the C library
# again for every process, which more than doubles the time of a shell script.
FIXED_ADDRESSES = "norandmaps"


class GuestError(Exception):
    pass


def read_only(tag, folder):
    return ["-virtfs", f"local,path={folder},mount_tag={tag},security_model=none,readonly=on,"
                       "multidevs=remap"]


def x86_machine(kvm):
    # With a thread for each CPU, QEMU 7.2 sometimes runs code that another CPU has just patched
    # away, and the kernel patches code whenever a probe is attached. Its cmpxchg16b can leave
    # rubbish in the flags, on which the next interrupt is a double fault.
    accelerator = ["-accel", "kvm", "-cpu", "host"] if kvm else \
        ["-accel", "tcg,thread=single", "-cpu", "Nehalem,+rdtscp,-cx16,check=off"]
    return ["qemu-system-x86_64", *accelerator, "-serial", "chardev:console",
            "-serial", "chardev:jobs"], "console=ttyS0 tsc=reliable no_timer_check"


def arm64_machine():
    return ["qemu-system-aarch64", "-M", "virt", "-accel", "tcg,thread=single",
            "-cpu", "cortex-a57", "-serial", "chardev:console",
            "-device", "pci-serial,chardev=jobs",
            *read_only("programs", arm64.root()), *read_only("build", arm64.build())], \
        f"console=ttyAMA0 jobs=ttyS0 build={BUILD}"


def nvme_disks():
    """A plain disk, and one with a path through each of two controllers. A read takes 2 ms and
    gives zeros. The guest sees them only while it has the module."""
    def drive(name):
        return ["-blockdev", f"null-co,node-name={name},size=1073741824,read-zeroes=on,"
                             "latency-ns=2000000"]
    return [*drive("plain"), "-device", "nvme,serial=plain,drive=plain",
            "-device", "nvme-subsys,id=paths,nqn=paths",
            *["-device", "nvme,serial=paths,subsys=paths"] * 2,
            *drive("shared"), "-device", "nvme-ns,drive=shared,nsid=1,shared=on"]


def network_card(cable):
    """It is eth0 once the guest has loaded virtio_net."""
    return ["-netdev", f"socket,id=cable,fd={cable.fileno()}", "-device",
            f"virtio-net-pci,netdev=cable,romfile=,mac=52:54:00:00:00:{cable.fileno() % 256:02x}"]


class Guest:
    """Two guests are on one network if each has an end of a socket pair as its `cable`."""

    def __init__(self, series, share, cpus=2, memory_mb=3072, count_instructions=False, kvm=False,
                 cable=None):
        self.series = series
        self.compiler_prefix = f"{arm64.TRIPLET}-" if series == "arm64" else ""
        self.root = arm64.root() if series == "arm64" else "/"  # where its programs are
        self.kernel = kernels.fetch(series)
        self.share = Path(share).resolve()
        self.console = self.share / "console.log"
        self.console_checked = 0
        self.jobs = 0
        self.share.mkdir(parents=True, exist_ok=True)
        (self.share / ".share-path").write_text(str(self.share))
        (self.share / ".modules-path").write_text(str(self.kernel.modules))
        shutil.copy(Path(__file__).with_name("agent"), self.share / ".agent")

        machine, settings = arm64_machine() if series == "arm64" else x86_machine(kvm)
        if not shutil.which(machine[0]):
            raise Unavailable(f"{machine[0]} is not installed")
        if count_instructions:
            machine += ["-icount", "shift=0,sleep=off"]
        if cable:
            machine += network_card(cable)
        self.port, their_port = socket.socketpair()
        self.process = subprocess.Popen(
            [*machine, "-smp", str(cpus), "-m", str(memory_mb), *nvme_disks(),
             "-nodefaults", "-display", "none", "-no-reboot", "-nic", "none",
             "-kernel", self.kernel.image, "-initrd", self.kernel.initramfs,
             "-append", f"{settings} loglevel=5 panic=-1 oops=panic mitigations=off "
                        "cryptomgr.notests " + FIXED_ADDRESSES * (not count_instructions),
             "-chardev", f"file,id=console,path={self.console}",
             "-chardev", f"socket,id=jobs,fd={their_port.fileno()}", *read_only("host", "/"),
             "-virtfs", f"local,path={self.share},mount_tag=share,security_model=none"],
            stdin=subprocess.DEVNULL,
            pass_fds=[end.fileno() for end in (their_port, cable) if end])
        their_port.close()
        self.replies = self.port.makefile()
        self.reply("the boot", HANG)

    def __enter__(self):
        return self

    def __exit__(self, *unused):
        self.stop()

    @property
    def running(self):
        return self.process.poll() is None

    def stop(self):
        self.process.kill()
        self.process.wait()
        self.replies.close()
        self.port.close()

    def new_console_text(self):
        text = self.console.read_text(errors="replace") if self.console.exists() else ""
        new, self.console_checked = text[self.console_checked:], len(text)
        return new

    def reply(self, during, timeout):
        self.port.settimeout(timeout)
        try:
            line, problem = self.replies.readline(), "the guest died"
        except TimeoutError:
            line, problem = "", f"no answer for {timeout} s"
        console = self.new_console_text()
        if "an OOM kill is staged" in console:
            console = OOM_STACK.sub("", console)
        if line and not KERNEL_TROUBLE.search(console):
            return line.strip()
        self.stop()
        raise GuestError(f"{'kernel trouble' if line else problem} during {during}:\n"
                         f"{console[-6000:]}")

    def run(self, script, timeout=HANG, check=True):
        """Runs a bash script as root."""
        self.jobs += 1
        job = self.share / f"job{self.jobs}"
        job.with_suffix(".sh").write_text(script)
        self.port.sendall(f"{job.name}\n".encode())
        status = int(self.reply(script, timeout))
        out, err = (job.with_suffix(end).read_text(errors="replace") for end in (".out", ".err"))
        if check and status:
            raise GuestError(f"status {status} from:\n{script}\n{out}{err}")
        return subprocess.CompletedProcess(script, status, out, err)
