"""Memory and CPU."""

from .stage import (CGROUPS, Incident, bystander_on, cgroup, cold_file, disk, inside, mounted,
                    reading)

FILES = disk(0, 20) + mounted("/dev/nullb0") + cold_file("mnt/cold", 4)


def beside(device):
    """The bystander has a cgroup beside the victim's, in which it uses memory and a disk."""
    return cgroup("other") + \
        f"start {inside('other', f'./bystander grows /dev/{device} 100000 4')}\n"


BESIDE = beside("nullb0")


def memory(resource, **more):
    return {"cause": "memory", "resource": resource, "culprit": None} | more


def counter(name, file, pattern):
    return f"echo {name} $(grep -oP '{pattern}' {CGROUPS}/{file})\n"


# The kernel averages pressure over the CPUs, so it is a thread's time only if that stays on one.
ON_ONE_CPU = "taskset -c 1 "
PRESSURE = counter("pressure_us", "db/memory.pressure", r"^some.*total=\K\d+")

INCIDENTS = [
    Incident("memory-high", disk(0, 5) + BESIDE + cgroup("db", memory_high="4M") + cgroup("db/app"),
             ON_ONE_CPU + inside("db/app", "./victim grows /dev/nullb0 33 128"),
             memory("memory.high of /db"), after=PRESSURE),
    Incident("evicted", FILES + cold_file("mnt/large", 64) + BESIDE + cgroup("db", memory_max="8M"),
             inside("db", "./hog cached-reads mnt/large 65536 1000 0 ahead") + " & " +
             inside("db", "./victim cached-reads mnt/cold 4096 4 700") + "; kill $!",
             memory("reading again, memory.max of /db", culprit="hog", root_resource="nullb0"),
             vague=("device",)),
    # By default, dirty throttling may hold the writer back first, or 6.12 may kill it.
    Incident("reclaim", disk(0, 1) + disk(1, 20) + mounted("/dev/nullb0") + beside("nullb1") +
             cgroup("db", memory_max="4M") + """
        sysctl -q vm.dirty_ratio=100 vm.dirty_background_ratio=90
        later sysctl -q vm.dirty_ratio=20 vm.dirty_background_ratio=10
        lru=/sys/kernel/mm/lru_gen/enabled; later "echo $(cat $lru) > $lru"; echo n > $lru""",
             ON_ONE_CPU + inside("db", "./victim writes mnt/out 1024 65536"),
             memory("reclaim, memory.max of /db"), after=PRESSURE, vague=("throttle",)),
    Incident("swap", disk(0, 20) + BESIDE + cgroup("db") + """
        mkswap -q /dev/nullb0 65536; swapon /dev/nullb0; later swapoff /dev/nullb0""",
             inside("db", f"./victim swaps 2048 {CGROUPS}/db/memory.reclaim"),
             memory("swap-in", root_cause="device", root_resource="nullb0"), vague=("device",)),
    Incident("quota", disk(0, 5) + cgroup("db", cpu_max="20000 300000") + cgroup("db/app") + f"""
        start {inside('db/app', 'taskset -c 1 ./hog spin')}
        start taskset -c 1 nice -n 19 ./bystander grows /dev/nullb0 100000 4""",
             inside("db/app", "taskset -c 1 " + reading("victim", "/dev/nullb0", 30)),
             {"cause": "quota", "resource": "/db", "culprit": None}),
]
FURTHER = [
    Incident("quota-alone", disk(0, 5) + cgroup("db", cpu_max="20000 100000") +
             "start taskset -c 1 nice -n 19 ./bystander cached-reads /dev/zero 1024 1000000 0",
             ON_ONE_CPU + inside("db", "./victim compute 2000"),
             {"cause": "quota", "resource": "/db", "culprit": None},
             after=counter("throttled_us", "db/cpu.stat", r"throttled_usec \K\d+")),
    Incident("softirq", disk(0, 5) + """
        echo 2 > /sys/class/net/lo/queues/rx-0/rps_cpus
        later 'echo 0 > /sys/class/net/lo/queues/rx-0/rps_cpus'
        start taskset -c 0 ./bystander datagrams""", "taskset -c 1 ./victim compute 2000",
             {"cause": "interrupt", "resource": "soft interrupts.*", "culprit": None}),
    Incident("cached", FILES + BESIDE + cgroup("db", memory_max="64M"),
             inside("db", "./victim cached-reads mnt/cold 2048 3 0"),
             {"cause": "device", "resource": "nullb0", "culprit": None}),
    Incident("dropped-cache", FILES + bystander_on("/dev/nullb0"),
             "for round in 1 2 3; do ./victim cached-reads mnt/cold 1024 1 0; "
             "dd if=mnt/cold iflag=nocache count=0 status=none; done",
             {"cause": "device", "resource": "nullb0", "culprit": None}),
]
