"""The code that both recorders share, for values that no guest can be made to give."""

import errno
import subprocess

from support.paths import SOURCE


def values_of(folder, *expressions, before=""):
    prints = "".join(f'printf("%lld\\n", (long long)({each}));' for each in expressions)
    subprocess.run(["gcc", f"-I{SOURCE}/runtime", "-xc", "-", "-o", folder / "values"], check=True,
                   input=f'#include <stdio.h>\n#include "kernel/tables.h"\n'
                         f"int main(void) {{ {before} {prints} }}", text=True)
    return list(map(int, subprocess.check_output(folder / "values").split()))


def test_block_statuses_before_and_after_their_renumbering(tmp_path):
    """Against blk_errors[] of Linux 6.1 and 7.3."""
    for has_zone_resource, names in (
            (0, "EAGAIN EBUSY ETOOMANYREFS EOVERFLOW ENODEV ETIME EIO EINVAL EIO"),
            (1, "EAGAIN EBUSY EIO ETOOMANYREFS EOVERFLOW ENODEV")):
        assert values_of(tmp_path, *(f"lket_errno_of_status({12 + i}, {has_zone_resource})"
                                     for i in range(len(names.split())))) == \
            [-getattr(errno, name) for name in names.split()]


def test_vectored_fixed_reads_and_writes_of_io_uring(tmp_path):
    assert values_of(tmp_path, "lket_async_op_of(60)", "lket_async_op_of(61)") == [1, 2]


def test_nvme_paths_have_their_disks_key(tmp_path):
    disk, *paths, other, partial, not_nvme = values_of(tmp_path, *(
        f'lket_nvme_key((char[16]){{ "{name}" }})'
        for name in "nvme1n2 nvme1c0n2 nvme1c12n2 nvme1c0n21 nvme12c0n2 sdc".split()))
    assert paths == [disk] * 2 and disk not in (other, partial, 0) and not_nvme == 0


def test_two_threads_in_one_slot_get_nothing_of_each_others(tmp_path):
    first, second = 7, 7 + 65536
    assert values_of(
        tmp_path, f"lket_slept_at({first}, stamp)", f"lket_slept_at({second}, stamp) / 1000",
        f"lket_stop_awaiting(&slot, {first}, 100)", f"lket_stop_awaiting(&slot, {second}, 200)",
        f"lket_stop_awaiting(&alone, {second}, 100)", before=f"""
            __u64 stamp = lket_sleep_stamp({second}, 5000500);
            struct lket_awaited_lock slot = {{ 0 }}, alone = {{ 0 }};
            lket_await_lock(&slot, {first}, 100, 0); lket_await_lock(&slot, {second}, 200, 0);
            lket_await_lock(&alone, {first}, 100, 0);""") == [0, 5000, 1, 1, 0]
