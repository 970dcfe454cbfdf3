"""A running guest. A kernel oops or warning fails the command during which it appears."""

import re
import shutil
import socket
import subprocess
from pathlib import Path

from support.paths import HANG

from . import kernels

KERNEL_TROUBLE = re.compile(
    r"(?m)^\[[ \d.]+\] .*(Oops|BUG[: ]|WARNING: |Kernel panic|general protection fault|"
    r"Call Trace:|detected stall|soft lockup|blocked for more than).*")


class GuestError(Exception):
    pass


class Guest:
    def __init__(self, series, share, cpus=2, memory_mb=3072, count_instructions=False, kvm=False):
        self.series = series
        self.kernel = kernels.fetch(series)
        self.share = Path(share).resolve()
        self.console = self.share / "console.log"
        self.console_checked = 0
        self.jobs = 0
        self.share.mkdir(parents=True, exist_ok=True)
        (self.share / ".share-path").write_text(str(self.share))
        (self.share / ".modules-path").write_text(str(self.kernel.modules))
        shutil.copy(Path(__file__).with_name("agent"), self.share / ".agent")

        self.port, their_port = socket.socketpair()
        # With a thread for each CPU, QEMU 7.2 sometimes runs code that another CPU has just patched
        # away, and the kernel patches code whenever a probe is attached. Its cmpxchg16b can leave
        # rubbish in the flags, on which the next interrupt is a double fault.
        accelerator = ["-accel", "kvm", "-cpu", "host"] if kvm else \
            ["-accel", "tcg,thread=single", "-cpu", "Nehalem,+rdtscp,-cx16,check=off"]
        if count_instructions:
            accelerator += ["-icount", "shift=0,sleep=off"]
        self.process = subprocess.Popen(
            ["qemu-system-x86_64", *accelerator, "-smp", str(cpus), "-m", str(memory_mb),
             "-nodefaults", "-display", "none", "-no-reboot", "-nic", "none",
             "-kernel", self.kernel.image, "-initrd", self.kernel.initramfs,
             "-append", "console=ttyS0 loglevel=5 panic=-1 oops=panic tsc=reliable mitigations=off "
                        "cryptomgr.notests no_timer_check",
             "-serial", f"file:{self.console}",
             "-chardev", f"socket,id=jobs,fd={their_port.fileno()}", "-serial", "chardev:jobs",
             "-virtfs", "local,path=/,mount_tag=host,security_model=none,readonly=on,"
                        "multidevs=remap",
             "-virtfs", f"local,path={self.share},mount_tag=share,security_model=none"],
            stdin=subprocess.DEVNULL, pass_fds=[their_port.fileno()])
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
