"""Waits for another task, on this machine or not."""

from support.servers import postgres_program

from .stage import Incident, bystander_on, cold_file, disk, mounted, reading

DISK = disk(0, 30) + bystander_on("/dev/nullb0")
EXT4 = disk(0, 30) + mounted("/dev/nullb0") + bystander_on("/dev/nullb0")
# It takes a lock of its own on the same file system, and has a socket too.
# The time that all NFS calls have taken so far. Opening a file makes some too.
RPC_MS = "awk '$1 ~ /^[A-Z_]+:$/ { ms += $9 } END { print ms }' /proc/self/mountstats"
LOCKING = EXT4 + "start flock mnt/other ./bystander client-and-server 50 0 pipe\n"
ON_THE_DISK = {"root_cause": "device|journal", "root_resource": "nullb0"}


def held(cause, resource, culprit="holder"):
    return {"cause": cause, "resource": resource, "culprit": culprit} | ON_THE_DISK


def nfs():
    """Exports ./mnt to this machine, at ./nfs. The caches are filled as mountd would."""
    return """
        modprobe -a nfsd nfsv4; mount -t nfsd none /proc/fs/nfsd; later umount /proc/fs/nfsd
        echo '-3 +4 +4.1 +4.2' > /proc/fs/nfsd/versions; echo 10 > /proc/fs/nfsd/nfsv4gracetime
        modprobe md5; mkdir clients  # with a record of its clients, the grace period can be ended
        echo $PWD/clients > /proc/fs/nfsd/nfsv4recoverydir || :
        echo 'tcp 2049' > /proc/fs/nfsd/portlist; echo 4 > /proc/fs/nfsd/threads
        later 'echo 0 > /proc/fs/nfsd/threads'; echo Y > /proc/fs/nfsd/v4_end_grace || :
        forever=$(($(date +%s) + 9999)); cache=/proc/net/rpc
        echo "nfsd 127.0.0.1 $forever here" > $cache/auth.unix.ip/channel
        echo "here $PWD/mnt $forever $((0x2402)) 0 0 0" > $cache/nfsd.export/channel
        echo "here 1 \\\\x00000000 $forever $PWD/mnt" > $cache/nfsd.fh/channel
        later "echo $forever | tee $cache/{nfsd.export,nfsd.fh}/flush > /dev/null"
        mkdir nfs; mount -i -t nfs4 -o vers=4.2,addr=127.0.0.1,clientaddr=127.0.0.1 \\
            127.0.0.1:/ nfs
        later umount "$PWD/nfs"
    """


def far_away(netem):
    """What goes to or from port 7000 is delayed or lost, as on a network."""
    return f"""
        modprobe -a sch_prio sch_netem cls_u32; tc qdisc add dev lo root handle 1: prio bands 4
        later tc qdisc del dev lo root; tc qdisc add dev lo parent 1:4 netem {netem}
        for end in sport dport; do
            tc filter add dev lo parent 1: protocol ip u32 match ip $end 7000 0xffff flowid 1:4
        done
        ip address add 192.0.2.7/32 dev lo; later ip address del 192.0.2.7/32 dev lo
    """


def firewall(hook, rule):
    return f"""
        modprobe nf_tables; nft add table staged; later nft delete table staged
        nft add chain staged {hook} '{{ type filter hook {hook} priority 0; }}'
        nft add rule staged {hook} {rule}
    """


def postgres(program):
    return f"setpriv --reuid=nobody {postgres_program(program)}"


POSTGRES = disk(0, 150) + mounted("/dev/nullb0") + bystander_on("/dev/nullb0") + f"""
    chmod 777 . mnt
    {postgres('initdb')} -D data -X $PWD/mnt/wal -U tester --no-locale --no-sync --wal-segsize=1 \\
        > /dev/null
    echo 'SELECT pg_logical_emit_message(true, $$a$$, $$b$$)' > commit.sql
"""
COMMITS = f"""
    {postgres('postgres')} -D data -k $PWD -h '' -c shared_buffers=8MB 2> /dev/null & server=$!
    until {postgres('pg_isready')} -q -h $PWD; do sleep 0.2; done
    {postgres('pgbench')} -h $PWD -U tester -n -c 4 -j 4 -t 15 -f commit.sql postgres > /dev/null
    kill -QUIT $server; wait
"""

INCIDENTS = [
    Incident("frozen", EXT4 + "touch mnt/log; later 'fsfreeze -u $PWD/mnt 2> /dev/null'",
             "fsfreeze -f mnt; (sleep 2; fsfreeze -u mnt) & ./victim writes mnt/log 1 4096; wait",
             {"cause": "lock", "resource": "frozen file system on nullb0", "culprit": "fsfreeze"}),
    Incident("flock", LOCKING, "./victim file-lock mnt/log 8 flock",
             held("lock", "file lock on .*/mnt/log")),
    Incident("fcntl", LOCKING, "./victim file-lock mnt/log 8 fcntl",
             held("lock", "file lock on .*/mnt/log")),
    Incident("appends", disk(0, 60) + mounted("/dev/nullb0") + bystander_on("/dev/nullb0"),
             "./victim appends mnt/log 12", held("lock", "inode lock on .*/mnt/log")),
    Incident("mutex", DISK, "./victim mutex /dev/nullb0 8", held("lock", "futex")),
    Incident("populate", DISK, "./victim unmaps 6 96",
             {"cause": "lock", "resource": "address space", "culprit": "holder"}),
    Incident("socket", DISK, "./victim client-and-server /dev/nullb0 8 unix",
             held("peer", r"@lket|socket:\[\d+\]")),
    Incident("loopback", DISK, "./victim client-and-server /dev/nullb0 8 127.0.0.1",
             held("peer", r".*127\.0\.0\.1:7000")),
    Incident("fuse", EXT4 + cold_file("mnt/cold", 8) + """
        modprobe fuse; mkdir fuse; bindfs --no-allow-other mnt fuse; later umount "$PWD/fuse"
        """, "./victim cached-reads fuse/cold 2048 1 0", held("peer", "FUSE", "bindfs")),
    Incident("postgres", POSTGRES, COMMITS, held("lock", "futex", "postgres"), comm="postgres"),
    Incident("rocksdb", EXT4,
             "db_bench --benchmarks=fillrandom --db=mnt/db --num=1500 --write_buffer_size=65536 "
             "--compression_type=none --disable_wal --value_size=1000 > /dev/null 2>&1",
             held("lock|peer", ".*", "rocksdb:(high|low)"), comm="db_bench",
             vague=("journal", "device")),
    Incident("nfs", disk(0, 50) + mounted("/dev/nullb0") + cold_file("mnt/cold", 8) + nfs() +
             "blockdev --setra 0 /dev/nullb0\n" + bystander_on("/dev/nullb0") +
             f"\nms_before=$({RPC_MS})\n",
             reading("victim", "nfs/cold", 12),
             held("network", r".*READ.*127\.0\.0\.1.*", "nfsd"),
             after=f"echo execute_ms $(($({RPC_MS}) - ms_before))"),
]
FURTHER = [
    Incident("ofd", LOCKING, "./victim file-lock mnt/log 8 ofd",
             held("lock", "file lock on .*/mnt/log")),
    Incident("lease", LOCKING, "./victim lease mnt/log /dev/nullb0 20",
             held("lock", "lease on .*/mnt/log"), in_light={"resource": "lease on mnt/log"}),
    Incident("flock-command", LOCKING, f"""
        mkfifo held; flock mnt/log sh -c 'echo > held; {reading('hog', '/dev/nullb0', 30)}' &
        ln -sf /usr/bin/flock victim; read < held; ./victim mnt/log true; wait""",
             held("lock", "file lock on .*/mnt/log", "flock") | {"root_culprit": "hog"}),
    Incident("lock-chain", DISK, "./victim lock-chain /dev/nullb0 30",
             held("lock", "futex", "middle") | {"root_culprit": "holder"}),
    Incident("pipe", DISK, "./victim client-and-server /dev/nullb0 8 pipe",
             held("peer", r"pipe:\[\d+\]")),
    Incident("loopback-poll", DISK, "./victim client-and-server /dev/nullb0 8 127.0.0.1 poll",
             held("peer", r".*127\.0\.0\.1:7000")),
    Incident("sleepy-server", DISK, "./victim client-and-server 100 8 unix",
             {"cause": "peer", "culprit": "holder", "root_cause": "sleep"}),
    Incident("silent-server", DISK, "./victim client-and-server 100000 1 127.0.0.1",
             {"cause": "peer", "culprit": "holder"}, stuck_s=1, during="hung sk_wait; sleep 1.5",
             in_light={"culprit": "holder|"}),
    Incident("remote", DISK + far_away("delay 50ms"), "./victim client-and-server 0 8 192.0.2.7",
             {"cause": "network", "resource": r"TCP 192\.0\.2\.7:7000", "culprit": None}),
    # Packets that go to another port are lost as on the way: this machine drops none of port 7000.
    Incident("lossy", DISK + far_away("delay 5ms") + firewall("output", "counter") + """
        start sh -c 'until pgrep -x holder; do sleep 0.1; done
            nft add rule staged output tcp dport 7000 tcp dport set 7999; sleep 2
            nft flush table staged'""",
             "./victim client-and-server 0 16 192.0.2.7",
             {"cause": "network", "resource": r"TCP 192\.0\.2\.7:7000, retransmissions",
              "culprit": None}),
    Incident("lossy-qdisc", DISK + far_away("delay 5ms") + """
        start sh -c 'until pgrep -x holder; do sleep 0.1; done
            tc qdisc change dev lo parent 1:4 netem loss 100%; sleep 2
            tc qdisc change dev lo parent 1:4 netem delay 5ms loss 0%'""",
             "./victim client-and-server 0 16 192.0.2.7",
             {"cause": "network", "resource": r"TCP 192\.0\.2\.7:7000, dropped: qdisc",
              "culprit": None}),
]
