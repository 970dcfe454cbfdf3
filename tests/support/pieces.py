"""Cuts a made-up trace into rotated files or flight dumps, as docs/format.md describes them."""

import struct
from bisect import bisect_left
from collections import Counter

from .scenes import Scene
from .writer import NO_CPU, NO_TID, START, packet, record

STREAM_COUNT, END, STREAM_START, DUMP = 5, 4, 15, 16
SLICES = 3


def control(hook, ts, layout, *values):
    return record(1, hook, ts, NO_TID, struct.pack("<" + layout, *values))


def restamped(data, ts):
    """A record of the preamble, for a file that begins at `ts`."""
    data = data[:10] + ts.to_bytes(8, "little")[:6] + data[16:]
    return data[:16] + struct.pack("<Q", ts) + data[24:] if data[8:10] == b"\1\3" else data


def piece(trace, trace_id, since, until, sent, opening):
    """The file with the events from `since` to `until`. `sent` counts each stream's packets."""
    packets, by_time = [], trace.streams
    for records in by_time.values():
        records.sort(key=lambda item: item[0])

    def send(cpu, begin, payload):
        packets.append(packet(payload, trace=trace_id, cpu=cpu, sequence=sent[cpu], begin=begin,
                              horizon=begin, minor=1))
        sent[cpu] += 1

    send(NO_CPU, since, opening + b"".join(restamped(data, since)
                                           for _, data, _ in trace.streams[NO_CPU]))
    edges = [since + (until - since) * step // SLICES for step in range(SLICES + 1)]
    for begin, end in zip(edges, edges[1:]):
        for cpu in sorted(set(trace.streams) - {NO_CPU}):
            records = [data for ts, data, _ in by_time[cpu][bisect_left(by_time[cpu], (begin,)):
                                                            bisect_left(by_time[cpu], (end,))]]
            for at in range(0, len(records), 1000):
                send(cpu, begin, b"".join(records[at:at + 1000]))
    cpus = [cpu for cpu in sent if cpu != NO_CPU]
    send(NO_CPU, until, b"".join(control(STREAM_COUNT, until, "IQ", cpu, sent[cpu]) for cpu in cpus)
         + control(END, until, "I", len(cpus)))
    return b"".join(packets)


def rotated(trace, count):
    """That many files, each with an equal stretch of time."""
    length = max(ts for records in trace.streams.values() for ts, _, _ in records) + 1 - START
    edges = [START + length * number // count for number in range(count + 1)]
    sent, files = Counter(), []
    for since, until in zip(edges, edges[1:]):
        starts = b"".join(control(STREAM_START, since, "IQQ", cpu, packets, 0)
                          for cpu, packets in sent.items())
        files.append(piece(trace, trace.id, since, until, sent, starts))
    return files


def dump(trace, since, until):
    """The times count from the start of the trace."""
    return piece(trace, hash((trace.id, since, until)) % 2**53, START + since, START + until,
                 Counter(), control(DUMP, START + since, "Q", trace.id))


def busy(length, **options):
    """Reads one after another on CPU 0, and a numbered tick every 100 ns on CPU 1 or 2.

    Every fifth tick has the time of the one before, as on a machine with a coarse clock.
    """
    scene, end = Scene(**options), 0
    while end < length - 2000:
        end = scene.read(end + 10)
    for n in range(length // 100):
        scene.event("tick", 100 * (n - (n % 5 == 4)), tid=20, cpu=1 + n // 5 % 2, n=n)
    return scene
