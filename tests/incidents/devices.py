"""Inside devices, layers and file systems."""

from .stage import Incident, bystander_on, cold_file, disk, mapped, mounted, reading

FILES = disk(0, 30) + mounted("/dev/nullb0") + cold_file("mnt/cold", 16) + \
    bystander_on("/dev/nullb0")
ELSEWHERE = "start ./bystander writes /dev/nullb{} 1000000 4096 direct\n"


def device(name, culprit=None):
    return {"cause": "device", "resource": name, "culprit": culprit}


def raid(level, *legs, options="--assume-clean"):
    return f"""
        modprobe {'raid456' if level == 5 else 'raid1'}
        mdadm -q --create /dev/md0 --run --metadata=1.2 --bitmap=none --level {level} {options} \\
            -n {len(legs)} {' '.join(f'/dev/nullb{leg}' for leg in legs)}
        later mdadm -q --stop /dev/md0
    """


def joined_by(neighbour, path, count):
    """The neighbour starts once the victim has read by itself for a while."""
    return f"""{reading('victim', path, 12)}; {neighbour} & sleep 0.3
               {reading('victim', path, count)} $((1 << 20)); kill $!"""


LOOP = """
    modprobe loop; blockdev --setra 0 /dev/nullb0
    loop=$(losetup --show -f /dev/nullb0); later losetup -d $loop; ln -s $loop loop
    echo none > /sys/block/${loop#/dev/}/queue/scheduler
"""


def small_syncs(kind):
    return Incident(
        kind, disk(0, 10, hw_queue_depth=1) + disk(1, 20) + mounted("/dev/nullb0", kind) +
        ELSEWHERE.format(1), """./hog writes mnt/large 1000000 1048576 sync & sleep 0.5
        ./victim writes mnt/small 30 4096 sync; kill $!""",
        {"cause": "journal|tag|queue", "resource": "nullb0", "culprit": "hog"})


KEY = "ab" * 16 + "cd" * 16
REDIS = disk(0, 10, hw_queue_depth=1) + disk(1, 20) + mounted("/dev/nullb0") + \
    ELSEWHERE.format(1) + "ln -s /usr/bin/redis-check-rdb redis-server"

INCIDENTS = [
    Incident("readahead", FILES, "./victim cached-reads mnt/cold 16384 1 0 ahead",
             device("nullb0")),
    Incident("same-page", FILES, "./victim cached-reads mnt/cold 2048 1 0 & "
             "./victim cached-reads mnt/cold 2048 1 0; wait", device("nullb0")),
    Incident("bandwidth", disk(0, 1, mbps=1) + disk(1, 5) + ELSEWHERE.format(1),
             joined_by("./hog flood /dev/nullb0 6", "/dev/nullb0", 60),
             {"cause": "queue|retry|device", "resource": "nullb0", "culprit": "hog"}),
    Incident("raid1-leg", disk(0, 2) + disk(1, 60) + raid(1, 0, 1) + bystander_on("/dev/nullb0"),
             "./victim writes /dev/md0 20 4096 direct", device("nullb1")),
    Incident("loop-neighbours", disk(0, 20) + LOOP + bystander_on("/dev/nullb0"),
             joined_by("./hog flood loop 6", "loop", 20), device(r"loop\d", "hog")),
    small_syncs("xfs"),
    small_syncs("btrfs"),
    Incident("redis", REDIS, """
        ./redis-server --port 0 --unixsocket redis.sock --dir mnt --appendonly yes \\
            --appendfsync always --save '' > /dev/null & server=$!
        until [ -e mnt/redis.sock ]; do sleep 0.1; done
        ./hog flood /dev/nullb0 3 & reader=$!
        ./hog writes mnt/backup 1000000 1048576 sync & sleep 0.5
        redis-benchmark -s mnt/redis.sock -t set -n 20 -c 1 -q > /dev/null
        kill $! $reader $server; wait""",
             {"cause": "journal|tag|queue", "resource": "nullb0", "culprit": "hog"},
             comm="redis-server"),
    # Its reads are large, so at this bandwidth they outlast the victim's own small writes.
    Incident("resync", disk(0, 20, mbps=10) + disk(1, 20, mbps=10) +
             bystander_on("/dev/nullb0") + """
        modprobe md_mod; sysctl -q dev.raid.speed_limit_min=200000
        later sysctl -q dev.raid.speed_limit_min=1000""" + raid(1, 0, 1, options="--size 60M") + """
        echo idle > /sys/block/md0/md/sync_action""",
             "echo repair > /sys/block/md0/md/sync_action; "
             "./victim writes /dev/md0 30 4096 direct",
             {"cause": "lock", "resource": ".*barrier.*md0", "culprit": "md0_resync"}),
    Incident("raid5-leg", disk(0, 2) + disk(1, 2) + disk(2, 60) + raid(5, 0, 1, 2) +
             bystander_on("/dev/nullb0"), "./victim writes /dev/md0 20 4096 direct",
             device("nullb2"), vague=("stacked",)),
    Incident("snapshot", disk(0, 2) + disk(1, 40) + "modprobe dm_snapshot" +
             mapped("snap", "0 200000 snapshot /dev/nullb0 /dev/nullb1 P 8") +
             bystander_on("/dev/nullb0"), "./victim writes snap 15 4096 direct", device("nullb1"),
             vague=("stacked",)),
    Incident("thin", disk(0, 2) + disk(1, 40, size=16) + "modprobe dm_thin_pool" +
             mapped("pool", "0 2000000 thin-pool /dev/nullb1 /dev/nullb0 128 0") +
             "dmsetup message pool 0 'create_thin 0'" +
             mapped("thin", "0 2000000 thin $PWD/pool 0") +
             bystander_on("/dev/nullb0"), "./victim writes thin 12 65536 sync", device("nullb1"),
             vague=("stacked",)),
    Incident("crypt", disk(0, 1) + "modprobe -a dm_crypt xts aes_generic" +
             mapped("secret", f"0 2000000 crypt aes-xts-plain64 {KEY} 0 /dev/nullb0 0") +
             bystander_on("/dev/nullb0"), """./hog writes secret 1000000 8388608 direct & sleep 0.5
             ./victim writes secret 12 4096 direct; kill $!""",
             {"cause": "stacked|queue|tag", "resource": "secret", "culprit": "hog"}),
]
FURTHER = [
    Incident("parallel-neighbour", disk(0, 20),
             joined_by("./bystander writes /dev/nullb0 1000000 1048576 direct", "/dev/nullb0", 40),
             device("nullb0")),
    Incident("parallel-layer", disk(0, 1) + "modprobe dm_delay" +
             mapped("slow", "0 2000000 delay /dev/nullb0 0 30"),
             joined_by("./bystander writes slow 1000000 262144 direct", "slow", 30),
             {"cause": "stacked", "resource": "slow", "culprit": None}),
    Incident("loop-disk", disk(0, 40) + LOOP + bystander_on("/dev/nullb0"),
             reading("victim", "loop", 20), device(r"loop\d") | {"root_resource": "nullb0"}),
    Incident("quiet-xfs", disk(0, 20) + disk(1, 5) + mounted("/dev/nullb0", "xfs") +
             ELSEWHERE.format(1) + bystander_on("/dev/nullb0"),
             "./victim writes mnt/small 20 4096 sync",
             {"cause": "journal|device", "resource": "nullb0", "culprit": None}),
]
