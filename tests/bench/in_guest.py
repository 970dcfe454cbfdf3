"""Costs in instructions. Under -icount the guest's clock counts them, the recorder's included.

Every buffer has 4 MiB, and the runs fill it at least five times over.
"""

import os
import re
import subprocess
import time

from guest import kernels
from guest.machine import Guest
from support import devices
from support.paths import B2A, EXAMPLES, LKET
from support.recorders import Bpf, Tapset, workload
from support.terminal import TERMINAL

from .common import bound, empty_probe, note, row, run, told, totals

CALLS, READS, TRIPS = 500_000, 100_000, 100_000
HOOKS_OF_ROUND_TRIP = """sched_switch sched_waking tcp_rcv_space_adjust skb_copy_datagram_iovec
    softirq_raise softirq_entry softirq_exit sock_def_readable __tcp_push_pending_frames""".split()
SYSCALLS = "-e raw_syscalls"
LIKE_OUR_DEFAULT = (
    f"{SYSCALLS} -e sched_switch -e sched_waking -e sched_process_* -e exceptions " + " ".join(
        f"-e block_{name}" for name in "bio_queue getrq rq_insert rq_issue rq_complete rq_requeue "
        "rq_merge bio_backmerge bio_frontmerge split bio_remap bio_complete".split()))

ON_OVERLAY = devices.CLEAN_UP + """
    modprobe overlay; mkdir lower upper work merged
    mount -t overlay -o lowerdir=lower,upperdir=upper,workdir=work overlay merged
    later umount "$PWD/merged"
"""


def lttng_modules(release):
    """Built once, and only ever loaded in the guest."""
    folder = kernels.CACHE / f"lttng-{release}"
    if not (folder / "installed").exists():
        folder.mkdir(exist_ok=True)
        subprocess.run(f"""set -e; apt-get download lttng-modules-dkms; dpkg -x *.deb .
            cd usr/src/lttng*; sed -i /lttng-probe-timer/d src/probes/Kbuild
            make -j2 KERNELDIR=/lib/modules/{release}/build
            mkdir {folder}/installed; find . -name '*.ko' -exec cp {{}} {folder}/installed ';'
            """, shell=True, cwd=folder, check=True, capture_output=True)
    return folder / "installed"


class Bench:
    """Each method returns the instructions of the command, and the bytes of each event."""

    def __init__(self, guest):
        self.guest = guest

    def run(self, script):
        return self.guest.run(f"set -ef; cd $(mktemp -d -p /run); ({script}\n); rm -r $PWD",
                              timeout=900).stdout

    def ours(self, recording, expected):
        output = self.run(f"{recording}\n{B2A} -F info trace")
        size, events = totals(output)
        assert events >= expected
        return told(output), size / events

    def lket(self, command, options, expected, before=""):
        return self.ours(f"{before}\n{LKET} record -q -o trace --buffer 4M {options} -- {command}",
                         expected)

    def tapset(self, command, expected, before=""):
        module = Tapset(self.guest).module(EXAMPLES / "disk-io.stp")
        return self.ours(f"{before}\nstaprun -b 4 -o trace -c '{command}' {module}", expected)

    def trace_cmd(self, command, events, expected, before="", scope="-F -c"):
        output = self.run(f"""{before}
            trace-cmd record -b 4096 --compression none {events} {scope} {command} 2>&1
            trace-cmd report --stat; echo size $(stat -c%s trace.dat)""")
        read = max(map(int, re.findall(r"read events: (\d+)", output)))
        assert set(re.findall(r"(?:overrun|dropped events): (\d+)", output)) == {"0"}, output
        assert read >= expected * 0.9, output
        return told(output), told(output, "size") / max(read, expected)

    def lttng(self, command, expected):
        output = self.run(f"""
            release=/lib/modules/$(uname -r)
            cp -r {lttng_modules(self.guest.kernel.release)} $release/
            rm -f $(find $release -maxdepth 1 -name 'modules.*.bin' ! -name '*builtin*')
            rm -f $release/modules.dep
            mv $release/kernel /run/kernel; depmod 2>/dev/null
            lttng-sessiond --daemonize; lttng create bench --output $PWD/out
            lttng enable-channel -k --subbuf-size 1M --num-subbuf 4 events
            lttng enable-event -k -c events --syscall --all; lttng add-context -k -c events -t tid
            lttng start; {command}; lttng stop 2>&1; lttng list bench; lttng destroy
            echo size $(du -sb out | cut -f1)""")
        assert re.search(r"Discarded events: 0\b", output), output
        assert told(output, "size") > 8 * expected
        return told(output), told(output, "size") / expected


def syscall_events(bench):
    storm, events = workload("storm", CALLS, 1), 2 * CALLS
    bare = told(bench.run(storm))
    costs = {"lket record": bench.lket(storm, "-e syscall", events),
             "the tapset": bench.tapset(storm, events),
             "trace-cmd": bench.trace_cmd(storm, SYSCALLS, events),
             "LTTng": bench.lttng(storm, events)}
    added = {name: (cost - bare) / events for name, (cost, _) in costs.items()}
    peer = min("trace-cmd", "LTTng", key=added.get)
    for name, limit in (("lket record", 0.5), ("the tapset", 1.0)):
        row(f"{name}, each syscall event", added[name], peer, added[peer], "instructions", limit)
    note(", ".join(f"{name} {added[name]:.0f} instructions and {size:.1f} bytes"
                   for name, (_, size) in costs.items()))


def disk_reads(bench):
    disk, reads = devices.null_disk(), workload("reads", "disk", READS, 4096)
    bare = told(bench.run(disk + reads))
    ours, _ = bench.lket(reads, "", 6 * READS, disk)
    theirs, _ = bench.trace_cmd(reads, LIKE_OUR_DEFAULT, 6 * READS, disk)
    row("the default events, each direct read", (ours - bare) / READS, "trace-cmd",
        (theirs - bare) / READS, "instructions", 0.7)
    light, _ = bench.lket(reads, "--light", 4 * READS, disk)
    row("--light, each direct read", (light - bare) / READS, "trace-cmd",
        (theirs - bare) / READS, "instructions", 0.55)


def cached_reads(bench):
    """In a container, files are an overlay's, which is the dearest kind."""
    for fd, before, goal in ((9, "", 0.65), (300, "", 0.7), (300, ON_OVERLAY, 1.0)):
        reads, events = workload("small-reads", fd, CALLS), 2 * CALLS
        reads = f"env -C merged {reads}" if before else reads
        bare = told(bench.run(f"{before}\n{reads}"))
        ours, tapset, theirs = ((cost - bare) / events for cost, _ in (
            bench.lket(reads, "", events, before), bench.tapset(reads, events, before),
            bench.trace_cmd(reads, SYSCALLS, events, before)))
        what = f"each event of a cached pread on descriptor {fd}" + " of overlayfs" * bool(before)
        row(f"lket record, {what}", ours, "trace-cmd", theirs, "instructions", goal, 0.5)
        row(f"the tapset, {what}", tapset, "trace-cmd", theirs, "instructions", 1.0)


def always_on(bench, trips):
    """Reading a program from the host can take a second of this clock, so the trigger is longer."""
    output = bench.run(f"""{LKET} record -a --light --flight 64M --trigger-slower 1h 2> said &
        until grep -q memory said; do sleep 0.1; done
        {trips}; grep -r memlock /proc/$!/fdinfo; kill $!; wait; cat said""")
    assert " 0 lost" in output and int(re.search(r"(\d+) events", output)[1]) >= 6 * TRIPS
    return told(output), sum(map(int, re.findall(r"memlock:\s+(\d+)", output))) / 2**20


def round_trips(bench):
    probe = " ".join(empty_probe(bench.guest.share, *HOOKS_OF_ROUND_TRIP))
    for name, channel, goal, aim in (("a socket pair", "pair", 0.6, 0.35),
                                     ("loopback TCP", "127.0.0.1 epoll", 1.0, 0.6)):
        trips = workload("round-trips", TRIPS, *channel.split())
        ours, _ = always_on(bench, trips)
        bare, empty = told(bench.run(trips)), told(bench.run(f"{probe} '{trips}'"))
        # Like ours, it records all tasks. Its filter by pid would cost half as much again.
        theirs, _ = bench.trace_cmd(trips, "-e sched_switch -e sched_waking", 4 * TRIPS, scope="")
        row(f"the always-on mode, a round trip on {name}", (ours - bare) / TRIPS,
            "trace-cmd", (theirs - bare) / TRIPS, "instructions", goal, aim)
        note(f"empty programs on the same hooks add {(empty - bare) / TRIPS:,.0f}")


def light_calls(bench):
    reads = workload("small-reads", 300, CALLS)
    light, _ = bench.lket(reads, "--light -a", 1)
    bound("--light, each call that does not block", (light - told(bench.run(reads))) / CALLS,
          "instructions", 30)


def stacks(bench):
    """With --slow-stacks 1ns, each of the direct reads has its stack copied and unwound."""
    calls, disk = workload("small-reads", 300, CALLS), devices.null_disk()
    reads = workload("reads", "disk", READS, 4096)
    quick = bench.lket(calls, "--light --stacks", 1)[0] - told(bench.run(calls))
    slow = bench.lket(reads, "--slow-stacks 1ns", READS, disk)[0] - \
        bench.lket(reads, "--slow-stacks 1h", READS, disk)[0]
    note(f"--light --stacks adds {quick / CALLS:.0f} instructions to a call that does not block; "
         f"a stack takes {slow / READS:,.0f}")


def start_and_end(bench):
    """All the time that the CPU is not idle, so also what the kernel's workers do for it."""
    def millions(before):
        output = bench.run(f"""{before}; {LKET} record -q -- true; sleep 2; cat /proc/uptime
            for i in 1 2 3 4 5; do {LKET} record -q -- true; done; sleep 2; cat /proc/uptime""")
        first, last = (float(up) - float(idle) for up, idle in map(str.split, output.splitlines()))
        return 1000 * (last - first) / 5

    bound("lket record -- true", millions(":"), "million instructions", 700)
    note(f"{millions('modprobe -a jbd2 scsi_mod dm_mod'):.0f} million with the programs for ext4, "
         "SCSI and device-mapper")


def bystander(bench):
    storm = workload("storm", CALLS, 1)
    probe = " ".join(empty_probe(bench.guest.share, "sys_enter", "sys_exit"))
    bare = told(bench.run(storm))
    ours = told(bench.run(f"{LKET} record -q -o trace -- sleep 1000 &\n"
                          f"until [ -s trace ]; do sleep 0.1; done; {storm}; kill $!; wait"))
    empty = told(bench.run(f"{probe} '{storm}'"))
    row("a process outside the filter, each syscall", (ours - bare) / CALLS, "an empty probe",
        (empty - bare) / CALLS, "instructions", 1.5)


def instructions(folder):
    with Guest("6.1", folder, cpus=1, count_instructions=True) as guest:
        for measure in (light_calls, stacks, disk_reads, cached_reads, bystander, start_and_end,
                        syscall_events):  # LTTng's modules come last
            measure(Bench(guest))


def switches(folder):
    with Guest("6.1", folder, cpus=1, count_instructions=True) as guest:
        round_trips(Bench(guest))


def many_cpus(folder):
    """CPUs that may be plugged in have their buffers, and the recorder visits those too."""
    trips, costs = workload("round-trips", TRIPS, "pair"), {}
    for cpus in (2, 255):  # the most that QEMU's emulation can have
        with Guest("6.1", folder, cpus=f"1,maxcpus={cpus}", count_instructions=True) as guest:
            took, locked = always_on(Bench(guest), trips)
            costs[cpus] = (took - told(Bench(guest).run(trips))) / TRIPS, locked
    row("a round trip with 255 possible CPUs", costs[255][0], "2 CPUs", costs[2][0],
        "instructions", 1.2)
    row("locked memory for each of 255 CPUs", 1024 * costs[255][1] / 255, "each of 2",
        1024 * costs[2][1] / 2, "KiB", 1.0)


def top_reaction(folder):
    """From the start of a read that hangs until the terminal shows it, and from its end."""
    script = devices.slow_disk(1) + devices.mapped("vg-data", "0 100000 linear $below 0") + f"""
        {TERMINAL}
        tmux send-keys '{LKET} top' Enter; await '0 stuck'
        for pause in 0.{{0..9}}; do
            dmsetup suspend --noudevsync vg-data; sleep $pause
            began=$EPOCHREALTIME; {workload('reads', 'disk', 1, 4096)} > /dev/null &
            await STUCK; shown=$EPOCHREALTIME; sleep $pause; resumed=$EPOCHREALTIME
            dmsetup resume --noudevsync vg-data; await_no STUCK
            echo times $began $shown $resumed $EPOCHREALTIME
        done"""
    with Guest("6.1", folder) as guest:
        hangs = [list(map(float, line.split()))
                 for line in re.findall(r"times (.*)", Bpf(guest).capture(script).result.stdout)]
    shown, cleared = ([times[i + 1] - times[i] for times in hangs] for i in (0, 2))
    bound("lket top shows a hang, at the latest", 1000 * max(shown), "ms", 2000)
    note(f"of {len(hangs)}, the soonest after {min(shown):.2f} s; "
         f"they are cleared within {max(cleared):.2f} s")


def cold_compile(folder, release, change=""):
    """Returns the CPU seconds, and all that stap has learned of the kernel."""
    stap = (f'eval "$({LKET} env -r {release})"; {change}\n'
            f'SYSTEMTAP_DIR={folder} stap -I "$LKET_TAPSET" -r {release}')
    before = os.times()
    run("sh", "-ec", f"{stap} -p4 {EXAMPLES / 'disk-io.stp'}")
    spent = sum(os.times()[2:4]) - sum(before[2:4])
    tracepoints = run("sh", "-ec", f"{stap} -L 'kernel.trace(\"*\")'").stdout
    return spent, sorted(tracepoints.splitlines()), next(folder.rglob("stapconf_*.h")).read_text()


def tapset_start(folder):
    """stap compiles on this machine, and the module starts in the guest."""
    release = kernels.fetch("6.1").release
    before, *known_before = cold_compile(folder / "stap-alone", release, "unset MAKEFILES")
    after, *known = cold_compile(folder / "stap", release)
    assert known == known_before, "the quicker compile has learned something else"
    row("the tapset's first compile", after, "SystemTap's own way", before, "CPU s", 0.4)
    with Guest("6.1", folder) as guest:
        times = []
        for script in ("disk-io.stp", "slow-io.stp"):
            start = time.perf_counter()
            module = run("env", f"SYSTEMTAP_DIR={folder}/stap", LKET, "stap", "-p4", "-r",
                         release, EXAMPLES / script).stdout.strip()
            compiled = time.perf_counter()
            guest.run(f"staprun -o /run/trace -c true {module}")
            times.append(f"{compiled - start:.1f} s + {time.perf_counter() - compiled:.1f} s")
    note("the tapset, to compile + to run `true` in the guest: cached {}, "
         "another script {}".format(*times))
