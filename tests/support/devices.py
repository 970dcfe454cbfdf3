"""Shell that makes block devices in the guest, and removes them when the script ends."""

SCSI_DEBUG = "/sys/bus/pseudo/drivers/scsi_debug"
HAS_READS_IN_FLIGHT = "[ $(cut -c1-8 /sys/block/$disk/inflight) -gt 0 ]"
CHECKSUMS = "modprobe -q crc32c_generic || true"  # newer kernels need no such module
CLEAN_UP = """
undo=${undo-}
trap 'set +e; cd /; eval "$undo"' EXIT
later() { undo="$*; $undo"; }
"""


def scsi_disk(parameters="", scheduler="none"):
    """Sets $disk to its name, and links ./disk to it."""
    return f"""{CLEAN_UP}
modprobe sd_mod; dmesg --clear
modprobe scsi_debug dev_size_mb=64 {parameters}
later 'for try in 1 2 3 4 5; do rmmod scsi_debug && break; sleep 1; done'
until dmesg | grep -q 'Attached SCSI'; do sleep 0.05; done
disk=$(ls {SCSI_DEBUG}/adapter*/host*/target*/*/block)
echo {scheduler} > /sys/block/$disk/queue/scheduler
ln -sf /dev/$disk disk
"""


def null_disk(parameters="", scheduler="none"):
    """Sets $disk to its name, and links ./disk to it."""
    return f"""{CLEAN_UP}
modprobe null_blk gb=1 {parameters}
later 'for try in 1 2 3 4 5; do rmmod null_blk && break; sleep 1; done'
disk=nullb0
echo {scheduler} > /sys/block/$disk/queue/scheduler
ln -sf /dev/$disk disk
"""


def slow_disk(ms, parameters="", scheduler="none"):
    return null_disk(f"irqmode=2 completion_nsec={ms * 1_000_000} {parameters}", scheduler)


def mapped(name, table):
    """A device-mapper device, to which ./disk then links. The table may use $below."""
    return f"""
modprobe -a dm_mod dm_delay
below=$(readlink disk)
dmsetup create --noudevsync {name} --table "{table}"
later dmsetup remove --noudevsync --retry {name}
ln -sf /dev/dm-$(dmsetup info -c --noheadings -o minor {name}) disk
"""


def ext4(options="defaults"):
    """Mounts a new file system on ./disk at ./mnt."""
    return f"""
modprobe ext4; {CHECKSUMS}
mkfs.ext4 -qF -b 4096 -E lazy_itable_init=0,lazy_journal_init=0,nodiscard -N 256 -J size=4 disk 64M
mkdir mnt
mount -o {options} disk mnt
later umount "$PWD/mnt"
"""


def in_background(command, until="! grep -qxE 'bash|taskset|chrt' /proc/$!/comm"):
    """Goes on once that holds. By default, the command must have begun."""
    return f"""
{command} > /dev/null &
later "kill -KILL $!; wait $! 2>/dev/null"
echo hog $!
until {until}; do sleep 0.05; done
"""


def until_read(count):
    """Shell that waits until nullb0 has done that many more reads. It has no single quotes."""
    reads = "read -r reads rest < /sys/block/nullb0/stat"
    return (f"{reads}; goal=$((reads + {count})); "
            f"until {reads}; [ $reads -ge $goal ]; do sleep 0.1; done")


def nvme(name):
    """The guest's disk `plain` or `paths`. Sets $disk to its name, and links ./disk to it."""
    return f"""{CLEAN_UP}
modprobe nvme
later 'for try in 1 2 3 4 5; do rmmod nvme && break; sleep 1; done'
until [ $(ls /sys/block | grep -c nvme) = 4 ] &&
    disk=$(grep -l {name} /sys/block/nvme?n1/device/serial | cut -d/ -f4) && [ -b /dev/$disk ]
do sleep 0.1; done
# This is refused until the kernel's own search for partitions, which reads the disk, has begun.
until blockdev --rereadpt /dev/$disk 2> /dev/null; do sleep 0.1; done
echo disk $disk >&2
ln -sf /dev/$disk disk
"""
