"""Faults that were planted in the guest, as tests/record-incidents recorded them."""

import re

import pytest

from support.paths import FIXTURES


def incident(name):
    return FIXTURES / f"incidents/{name}.lket.zst"


@pytest.mark.parametrize("name, operation, cause, blame, least_ms", [
    ("tag", "pread64", "tag", r"behind \d+ requests of hog\[\d+\] on nullb0 \(none\)", 100),
    ("io-max", "pread64", "throttle", "the limit of cgroup /slow on nullb0", 1000),
    ("iocost", "pread64", "throttle", "a cgroup's io.cost on nullb0", 500),
    ("wbt", "fsync", "throttle", "writeback throttling on nullb0", 200),
    ("dirty", "write", "throttle", r"dirty pages, while nullb0 writes those of dd\[\d+\]", 2000),
    ("ext4", "fsync", "journal", r"a commit on nullb0, which flushes the data of hog\[\d+\]", 200),
    ("xfs", "fsync", "journal", "a commit on nullb0", 3 * 20),
    ("btrfs", "write", "journal", r"a commit on 0:\d+", 3 * 20),
    ("remap", "pread64", "stacked", "dm-0", 12 * 29),
    ("io_uring", "io_uring read", "device", "nullb0", 16 * 40),
    ("faults", "major fault", "device", "nullb0", 10 * 40)])
def test_waits_for_storage(b2a, name, operation, cause, blame, least_ms):
    found, ns = b2a.database(incident(name)).one("""
        SELECT blame, sum(ns) FROM operations JOIN causes ON operation_id = id
        WHERE name = ? AND cause = ? GROUP BY 1 ORDER BY 2 DESC LIMIT 1""", operation, cause)
    assert re.fullmatch(blame, found) and ns >= least_ms * 1e6 and b2a.warnings == ""


@pytest.mark.parametrize("name, cause, resource", [
    ("flock", "lock", "file lock on .*/mnt/log"), ("fcntl", "lock", "file lock on .*/mnt/log"),
    ("mutex", "lock", "futex"), ("socket", "peer", r"socket:\[\d+\]"),
    ("appends", "lock", "inode lock on .*/mnt/log")])
def test_waits_for_another_task(b2a, name, cause, resource):
    verdict = b2a.report("--comm", "victim", incident(name))["verdict"]
    assert (verdict["cause"], verdict["culprit"], verdict["root_resource"]) == \
        (cause, "holder", "nullb0")
    assert re.fullmatch(resource, verdict["resource"]) and verdict["share"] > 0.8


def test_idle_threads_beside_a_slow_disk(b2a):
    report = b2a.report(incident("idlers"))
    assert (report["verdict"]["cause"], report["verdict"]["resource"]) == ("device", "nullb0")
    assert report["threads"]["idle_ns"] > 8 * 30 * 30e6
