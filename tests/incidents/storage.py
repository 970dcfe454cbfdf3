"""The plain ways in which storage is slow."""

from .stage import (CGROUPS, Incident, bystander_on, cgroup, cold_file, disk, inside, mapped,
                    mounted, reading)

READS = reading("victim", "/dev/nullb0", 12)
QUEUE = "/sys/block/nullb0/queue"
NUMBER = "$(cat /sys/block/nullb0/dev)"
DD = "ln -sf /bin/dd victim\n"


def right(cause, resource="nullb0", culprit=None):
    return {"cause": cause, "resource": resource, "culprit": culprit}


INCIDENTS = []
FURTHER = [
    Incident("tag", disk(0, 20, hw_queue_depth=2) + "start ./hog flood /dev/nullb0 6",
             f"for n in 1 2 3 4 5 6; do sleep 0.1; {reading('victim', '/dev/nullb0', 1)}; done",
             right("tag", culprit="hog")),
    Incident("io-max", disk(0, 5) + cgroup("slow", io_max=f"{NUMBER} riops=10") +
             bystander_on("/dev/nullb0"), inside("slow", READS),
             right("throttle", "cgroup /slow on nullb0")),
    Incident("iocost", disk(0, 1) + cgroup("slow") + f"""
        echo "{NUMBER} rbps=999999 rseqiops=20 rrandiops=20" > {CGROUPS}/io.cost.model
        echo "{NUMBER} enable=1 ctrl=user min=100 max=100" > {CGROUPS}/io.cost.qos""",
             inside("slow", READS), right("throttle")),
    Incident("wbt", disk(0, 20) + mounted("/dev/nullb0") + DD +
             f"echo 4 > {QUEUE}/max_sectors_kb; echo 1000 > {QUEUE}/wbt_lat_usec",
             "./victim if=/dev/zero of=mnt/big bs=64k count=32 conv=fsync", right("throttle")),
    Incident("dirty", disk(0, 25, hw_queue_depth=1) + mounted("/dev/nullb0") + f"""
        echo 64 > {QUEUE}/max_sectors_kb
        sysctl -q vm.dirty_bytes=2000000 vm.dirty_background_bytes=1000000
        later sysctl -q vm.dirty_ratio=20 vm.dirty_background_ratio=10""",
             "./victim writes mnt/big 120 65536", right("throttle", "dirty pages for nullb0")),
    Incident("ext4", disk(0, 10, hw_queue_depth=1) +
             mounted("/dev/nullb0", options="data=ordered,nodelalloc"),
             "./victim syncs mnt 3", right("journal", culprit="hog")),
    Incident("remap", disk(0, 5) + "modprobe dm_delay" +
             mapped("slow", "0 100000 delay /dev/nullb0 0 30"), reading("victim", "slow", 12),
             right("stacked", "slow")),
    Incident("io_uring", disk(0, 40), "fio --name=job --filename=/dev/nullb0 --direct=1 --thread "
             "--rw=randread --ioengine=io_uring --iodepth=4 --io_size=512k --output=/dev/null",
             right("device"), comm="fio"),
    Incident("faults", disk(0, 40) + mounted("/dev/nullb0") + cold_file("mnt/cold", 2),
             "./victim touch-mapped mnt/cold 10", right("device")),
    Incident("idlers", disk(0, 30), "./victim reads-beside-idlers /dev/nullb0 30", right("device"),
             comm="victim,idler"),
]
