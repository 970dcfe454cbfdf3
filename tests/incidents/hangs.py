"""Operations that do not end."""

from support.devices import SCSI_DEBUG, scsi_disk

from .stage import Incident, bystander_on, disk, mapped, reading

VOLUME = disk(0, 5) + bystander_on("/dev/nullb0") + \
    mapped("vg-data", "0 2000000 linear /dev/nullb0 0") + \
    "later dmsetup resume --noudevsync vg-data\n"
SUSPEND = "dmsetup suspend --noudevsync vg-data\n"
RESUME = "dmsetup resume --noudevsync vg-data\n"
READS = reading("victim", "vg-data", 100000)
ONE_READ = reading("victim", "vg-data", 1)
HUNG = "hung submit_bio_wait; "
LOCKED = r"futex_wait\|locks_lock"


def suspended(by):
    return {"cause": "lock", "resource": "suspended device vg-data", "culprit": by}


def deadlock(kind, is_running_before):
    return Incident(
        f"deadlock-{kind}" + "-before" * is_running_before,
        disk(0, 5) + bystander_on("/dev/nullb0"), f"./victim deadlock {kind}",
        {"cause": "lock", "resource": ".*deadlock.*", "culprit": "holder"}, stuck_s=1,
        during=f"hung '{LOCKED}'; sleep 1.5",
        hangs_first_in=LOCKED * is_running_before)


INCIDENTS = [
    Incident("suspended-during", VOLUME, READS, suspended("dmsetup"), stuck_s=10,
             during=f"sleep 1; {SUSPEND} {HUNG} sleep 10"),
    Incident("suspended-before", VOLUME + SUSPEND, ONE_READ,
             suspended(None) | {"kernel_stack": ".*submit_bio_wait.*"}, stuck_s=2,
             hangs_first_in="submit_bio_wait", during="sleep 2"),
    Incident("resumed-into-trace", VOLUME + SUSPEND, READS, suspended(None), stuck_s=3,
             hangs_first_in="submit_bio_wait", during=f"sleep 3; {RESUME} sleep 0.5"),
    Incident("slow-read-at-end", disk(0, 5) + scsi_disk() + f"""
             echo 2000 > {SCSI_DEBUG}/delay; later 'echo 1 > {SCSI_DEBUG}/delay'""",
             f"{reading('victim', '/dev/nullb0', 1)}; {reading('victim', 'disk', 1)}",
             {"cause": "device", "resource": "sda", "culprit": None}, stuck_s=3.5,
             during="until [ $(cut -c1-8 /sys/block/sda/inflight) = 1 ]; do sleep 0.1; done; "
                    "sleep 4"),
    Incident("dump-during-hang", VOLUME, READS, suspended("dmsetup"), stuck_s=2,
             during=f"sleep 1; {SUSPEND} {HUNG}", dumps_after_s=2),
    Incident("suspended-for-a-while", VOLUME, READS, suspended("dmsetup"),
             during=f"sleep 0.5; {SUSPEND} {HUNG} sleep 4; {RESUME} sleep 0.5", vague=("stacked",)),
]
FURTHER = [deadlock(kind, before) for kind in ("mutex", "flock") for before in (False, True)]
