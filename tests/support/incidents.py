"""Faults to plant in the guest. Each is the shell that sets it up, and the command to trace."""

from .devices import ext4, in_background, mapped, slow_disk
from .recorders import workload

ONE_AT_A_TIME = "hw_queue_depth=1"
READS = workload("reads", "disk", 12, 4096)
SYNCS = workload("syncs", "mnt", 3)


def mounted(kind):
    return f"""
        modprobe -a {kind} crc32c_generic; mkfs.{kind} -qfK disk > /dev/null
        mkdir mnt; mount disk mnt; later umount "$PWD/mnt"
        """


def in_cgroup(command, setting):
    """Leaves ./job, which runs the command in the cgroup /slow. $dev is the disk's number."""
    return f"""
        echo +io > /sys/fs/cgroup/cgroup.subtree_control
        mkdir /sys/fs/cgroup/slow; later rmdir /sys/fs/cgroup/slow
        dev=$(cat /sys/block/$disk/dev); {setting}
        echo 'echo $$ > /sys/fs/cgroup/slow/cgroup.procs; exec {command}' > job"""


def storing_disk(ms, parameters=""):
    return slow_disk(ms, f"memory_backed=1 {parameters}")


INCIDENTS = {
    "tag": (slow_disk(20, "hw_queue_depth=2") + in_background(workload("flood", "disk", 6)),
            "sh -c '" + "; sleep 0.1; ".join([workload("reads", "disk", 1, 4096)] * 6) + "'"),
    "io-max": (slow_disk(5) + in_cgroup(READS, 'echo "$dev riops=10" > /sys/fs/cgroup/slow/io.max'),
               "sh job"),
    "iocost": (slow_disk(1) + in_cgroup(READS, """
        echo "$dev rbps=999999 rseqiops=20 rrandiops=20" > /sys/fs/cgroup/io.cost.model
        echo "$dev enable=1 ctrl=user min=100 max=100" > /sys/fs/cgroup/io.cost.qos"""), "sh job"),
    "wbt": (storing_disk(20) + ext4() + """
        echo 4 > /sys/block/$disk/queue/max_sectors_kb
        echo 1000 > /sys/block/$disk/queue/wbt_lat_usec""",
            "dd if=/dev/zero of=mnt/big bs=64k count=16 conv=fsync"),
    "dirty": (storing_disk(25, ONE_AT_A_TIME) + ext4() + """
        echo 64 > /sys/block/$disk/queue/max_sectors_kb
        sysctl -q vm.dirty_bytes=2000000 vm.dirty_background_bytes=1000000
        later sysctl -q vm.dirty_ratio=20 vm.dirty_background_ratio=10""",
              "dd if=/dev/zero of=mnt/big bs=64k count=120"),
    "ext4": (storing_disk(10, ONE_AT_A_TIME) + ext4("data=ordered,nodelalloc"), SYNCS),
    "xfs": (storing_disk(20) + mounted("xfs"), SYNCS),
    "btrfs": (storing_disk(20) + mounted("btrfs"),
              "sh -c 'for n in 1 2 3; do dd if=/dev/zero of=mnt/$n count=6 oflag=sync & done; "
              "wait'"),
    "remap": (slow_disk(5) + mapped("slow", "0 100000 delay $below 0 30"), READS),
    "io_uring": (slow_disk(40), "fio --name=job --filename=disk --direct=1 --rw=randread --thread "
                 "--ioengine=io_uring --iodepth=4 --io_size=64k --output=/dev/null"),
    "faults": (storing_disk(40) + ext4() + """
        dd if=/dev/zero of=mnt/cold bs=1M count=2 oflag=direct status=none""",
               workload("touch-mapped", "mnt/cold", 10)),
    "flock": (storing_disk(30) + ext4(), workload("file-lock", "mnt/log", 8, "flock")),
    "fcntl": (storing_disk(30) + ext4(), workload("file-lock", "mnt/log", 8, "fcntl")),
    "mutex": (slow_disk(30), workload("mutex", "disk", 8)),
    "socket": (slow_disk(30), workload("client-and-server", "disk", 8)),
    "appends": (storing_disk(60) + ext4(), workload("appends", "mnt/log", 8)),
    "idlers": (slow_disk(30), workload("reads-beside-idlers", "disk", 30)),
}
