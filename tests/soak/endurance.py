"""What takes too long for every change: `make soak`. A kernel warning fails any of them."""

import os
import re

from support.devices import in_background, null_disk
from support.paths import B2A, EXAMPLES, LKET
from support.recorders import ATTACHED, workload

CYCLES = int(os.environ.get("CYCLES", 200))
MINUTES = int(os.environ.get("MINUTES", 10))
ROUND = "; ".join([workload("reads", "disk", 200, 4096), workload("storm", 1000, 2),
                   workload("forks", 10), "sleep 0.3"])
LOAD = null_disk("irqmode=2 completion_nsec=100000") + \
    in_background(f"sh -c 'while :; do {ROUND}; done'")


def command_line(recorder, command, **options):
    if recorder.name == "tapset":
        return recorder.command_line(command, module=recorder.module(EXAMPLES / "slow-io.stp"))
    return recorder.command_line(command, events="default", **options)


def early_and_late(recording):
    samples = [list(map(int, line.split()))
               for line in re.findall(r"(?m)^(.*) KiB$", recording.result.stdout)]
    return [list(map(min, zip(*part))) for part in (samples[2:6], samples[-4:])]


def test_start_and_stop(recorder):
    told = recorder.capture(LOAD + f"""
        for cycle in $(seq {CYCLES}); do
            {command_line(recorder, workload('storm', 100, 1), options='--buffer 2M')} >/dev/null
            [ $({B2A} -e syscall.entry trace | grep -c getppid) = 100 ]
        done
        sleep 2; echo cycles $cycle; echo attached {ATTACHED}""", timeout=30 * CYCLES).told
    assert (told["cycles"], told["attached"]) == (CYCLES, 0)


def test_memory_stays_flat(recorder):
    start = command_line(recorder, None, options="--flight 4M --buffer 4M --keep 2")
    recording = recorder.capture(LOAD + f"""
        {start.replace('staprun', 'staprun -S 8,2')} & recorder=$!
        for sample in $(seq {2 * MINUTES}); do
            sleep 30
            {'kill -USR1 $recorder' * (recorder.name == 'bpf')}
            awk '/^(RssAnon|SUnreclaim|VmallocUsed)/ {{ printf "%s ", $2 }}' \\
                /proc/$recorder/status /proc/meminfo; echo KiB
        done
        kill $recorder; wait $recorder""", timeout=120 * MINUTES)
    early, late = early_and_late(recording)
    print(f"KiB of the recorder, the kernel's slabs and vmalloc: {early}, and later {late}")
    assert all(after < before + 1024 for before, after in zip(early, late))
    assert recording.converter.database(recording.files[0], status=(0, 3)).one(
        "SELECT count(dur) FROM block_requests") > 0


def test_top_stays_flat(bpf):
    """Ten intervals a second make ten minutes as eventful as a hundred."""
    recording = bpf.capture(LOAD + f"""
        {LKET} top --interval 100ms --metrics lket.prom > /dev/null & top=$!
        for sample in $(seq {2 * MINUTES}); do
            sleep 30
            awk '/^RssAnon/ {{ printf "%s ", $2 }}' /proc/{{$top,$(pgrep -P $top)}}/status; echo KiB
        done
        kill $top; wait $top; echo lines $(wc -l < lket.prom)""", timeout=120 * MINUTES)
    early, late = early_and_late(recording)
    print(f"KiB of the recorder and the converter: {early}, and later {late}")
    assert len(late) == 2 and all(after < before + 1024 for before, after in zip(early, late))
    assert 20 < recording.told["lines"] < 300
