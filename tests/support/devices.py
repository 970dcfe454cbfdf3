"""Shell that makes block devices in the guest, and removes them when the script ends."""

CLEAN_UP = """
undo=
trap 'set +e; cd /; eval "$undo"' EXIT
later() { undo="$*; $undo"; }
"""


def scsi_disk(parameters="", scheduler="none"):
    """Sets $disk to its name."""
    return f"""{CLEAN_UP}
modprobe sd_mod
modprobe scsi_debug dev_size_mb=64 {parameters}
later 'for try in 1 2 3 4 5; do rmmod scsi_debug && break; sleep 1; done'
until disk=$(ls /sys/bus/pseudo/drivers/scsi_debug/adapter*/host*/target*/*/block 2>/dev/null) &&
    [ -e /sys/block/$disk/queue/scheduler ]; do sleep 0.1; done
sleep 0.3
echo {scheduler} > /sys/block/$disk/queue/scheduler
"""


def null_disk(parameters="", scheduler="none"):
    """Sets $disk to its name."""
    return f"""{CLEAN_UP}
modprobe null_blk gb=1 {parameters}
later rmmod null_blk
disk=nullb0
echo {scheduler} > /sys/block/$disk/queue/scheduler
"""
