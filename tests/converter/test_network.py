"""TCP peers and NFS. Task 10 is the client."""

import pytest

from support.scenes import (CONNECT, FSYNC, KTHREADD, POLL, PREAD, READ, SLEEPING, SOFTIRQ, WRITE,
                            Scene, waits_of)

CLIENT, SERVER = 1, 2
EPOLL_WAIT = 232
REMOTE = ("network", "TCP 10.0.0.2:5432", None)


def connected(role=CLIENT, address="10.0.0.2"):
    scene = Scene()
    scene.socket(5, role, address, 5432, 40000)
    return scene


def sleeps_for_packet(scene, since, until, call=READ, on_top_of=0):
    scene.switch(since, 10, 0, SLEEPING)
    scene.event("tskdispatch.wakeup", until, tid=on_top_of, cpu=1, context=SOFTIRQ, target_tid=10)
    scene.switch(until + 1, 0, 10)
    scene.call(call, since - 10, until + 10, ret=1,
               **{"file": 5} if call in (READ, CONNECT) else {})


def sends(scene, ts=500):
    scene.call(WRITE, ts, ts + 10, ret=1, file=5)


def not_for_cpu(waits):
    return [wait for wait in waits if wait[0] != "runqueue"]


@pytest.mark.parametrize("address, shown", [
    ("10.0.0.2", "10.0.0.2"), ("0000:0000:0000:0000:0000:ffff:0a00:0002", "10.0.0.2"),
    ("2001:0db8:0000:0000:0000:0000:0000:0001", "[2001:db8::1]")])
def test_a_remote_peer_is_named_and_whoever_was_interrupted_is_not(b2a, address, shown):
    scene = connected(address=address)
    sends(scene)
    sleeps_for_packet(scene, 1000, 9000, on_top_of=20)
    assert not_for_cpu(waits_of(b2a, scene)) == [("network", f"TCP {shown}:5432", None, 8000)]


@pytest.mark.parametrize("role, has_sent, call, counts", [
    (CLIENT, True, POLL, True), (SERVER, True, READ, False), (CLIENT, False, READ, False),
    (CLIENT, False, POLL, False), (CLIENT, True, EPOLL_WAIT, False)])
def test_only_a_client_that_has_asked_is_waiting(b2a, role, has_sent, call, counts):
    scene = connected(role)
    if has_sent:
        sends(scene)
    sleeps_for_packet(scene, 1000, 9000, call)
    assert not_for_cpu(waits_of(b2a, scene)) == [(*REMOTE, 8000)] * counts


def test_an_answer_goes_on_until_a_long_pause(b2a):
    scene = connected()
    sends(scene)
    for since, until in ((1000, 2000), (3000, 5000), (6000, 2 * 10**9),
                         (2 * 10**9 + 100, 2 * 10**9 + 900)):
        sleeps_for_packet(scene, since, until)
    assert not_for_cpu(waits_of(b2a, scene)) == [(*REMOTE, 3000)]


def test_retransmissions_of_its_own_socket(b2a):
    scene = connected()
    scene.socket(6, CLIENT, "10.0.0.3", 80, 40001)
    scene.call(WRITE, 100, 110, ret=1, file=6, tid=20, cpu=1)
    sends(scene)
    for ts, file in ((3000, 5), (7000, 5), (8000, 6)):
        scene.event("tcp.retransmit", ts, tid=0, cpu=1, context=SOFTIRQ, file=file)
    sleeps_for_packet(scene, 1000, 9000)
    assert waits_of(b2a, scene, keys="resource blame")[:2] == [
        ("TCP 10.0.0.2:5432, retransmissions",
         "the TCP peer 10.0.0.2:5432, with retransmissions (2)", 6000),
        ("TCP 10.0.0.2:5432", "the TCP peer 10.0.0.2:5432", 2000)]


def test_connecting(b2a):
    scene = Scene()
    scene.event("tcp.connect", 995, file=scene.file(5, "socket:[5]", kind=12), port=5432,
                address="10.0.0.2")
    sleeps_for_packet(scene, 1000, 9000, CONNECT)
    assert waits_of(b2a, scene)[0] == (*REMOTE, 8000)


def test_a_peer_on_this_machine_is_followed(b2a):
    scene = connected(address="127.0.0.1")
    sends(scene)
    scene.io(1, 20, 900, 900, 8000, cpu=1)
    scene.sleep(900, 8000, 20, iowait=1, cpu=1)
    scene.event("interrupt.delivery", 8999, tid=20, cpu=1, context=SOFTIRQ, target_tid=10)
    sleeps_for_packet(scene, 1000, 9000, on_top_of=20)
    assert waits_of(b2a, scene, keys="cause resource culprit root_resource")[0] == \
        ("peer", "TCP socket to 127.0.0.1:5432", "backup", "sda", 7000)


@pytest.mark.parametrize("is_seen, root", [(True, "sleep"), (False, "unknown")])
def test_a_client_is_never_idle(b2a, is_seen, root):
    scene = connected(address="127.0.0.1")
    sends(scene)
    scene.switch(900, 20, 0, SLEEPING, cpu=1)
    if is_seen:
        scene.event("tskdispatch.wakeup", 8990, tid=0, cpu=1, context=SOFTIRQ, target_tid=20)
        scene.switch(8990, 0, 20, cpu=1)
    scene.event("interrupt.delivery", 8999, tid=20, cpu=1, context=SOFTIRQ, target_tid=10)
    sleeps_for_packet(scene, 1000, 9000, on_top_of=20)
    report = b2a.report("--tid", 10, scene)
    assert (report["verdict"]["cause"], report["verdict"]["root_cause"]) == ("peer", root)
    assert report["threads"]["idle_ns"] == 0


@pytest.mark.parametrize("server_is_in", [FSYNC, EPOLL_WAIT])
def test_a_client_with_no_answer_is_stuck_whatever_its_server_does(b2a, server_is_in):
    scene = Scene()
    scene.socket(5, CLIENT)
    scene.socket(6, SERVER, peer=5)
    sends(scene)
    scene.call(READ, 600, 700, ret=1, file=6, tid=20, cpu=1)
    for tid, call, fields in ((10, READ, {"file": 5}), (20, server_is_in, {})):
        scene.enter(1000, call, tid, tid // 20, **fields)
        scene.switch(1100, tid, 0, SLEEPING, cpu=tid // 20)
    scene.last_until(3 * 10**9)
    assert [(row["comm"], row["culprit"]) for row in b2a.report(scene)["stuck"]] == \
        [("db", "backup")]


def test_thousands_of_sockets_are_kept_apart(b2a):
    """Every one has a request out before the first is read."""
    scene, files = Scene(), range(1000, 3000)
    for file in files:
        scene.socket(file, CLIENT, "10.0.0.2", file, 40000)
        scene.call(WRITE, 20 * file, 20 * file + 10, ret=1, file=file)
    for file in files:
        since = 1000 * file
        scene.switch(since, 10, 0, SLEEPING)
        scene.event("tskdispatch.wakeup", since + 500, tid=0, context=SOFTIRQ, target_tid=10)
        scene.switch(since + 500, 0, 10)
        scene.call(READ, since - 10, since + 510, ret=1, file=file)
    assert b2a.database(scene).rows(
        "SELECT resource, ns FROM causes WHERE cause = 'network' ORDER BY operation_id") == [
        (f"TCP 10.0.0.2:{file}", 500) for file in files]


@pytest.mark.parametrize("stuck_network", [1, 2])
def test_two_namespaces_with_the_same_ports(b2a, stuck_network):
    """In one the server syncs, and in the other it is idle."""
    scene = Scene()
    for network in 1, 2:
        client, server = 10 * network + 21, 10 * network + 22
        ends = {"address": "127.0.0.1", "local_address": "127.0.0.1", "network": network}
        scene.task(client, f"client{network}")
        scene.task(server, f"server{network}")
        scene.socket(client, CLIENT, port=80, local_port=40000, **ends)
        scene.socket(server, SERVER, port=40000, local_port=80, **ends)
        scene.call(WRITE, 500, 510, ret=1, file=client, tid=client, cpu=client)
        scene.call(READ, 600, 700, ret=1, file=server, tid=server, cpu=server)
        scene.enter(1000, READ, client, client, file=client)
        scene.enter(1000, FSYNC if network == stuck_network else EPOLL_WAIT, server, server)
        for tid in client, server:
            scene.switch(1100, tid, 0, SLEEPING, cpu=tid)
    scene.last_until(3 * 10**9)
    assert {(row["comm"], row["culprit"]) for row in b2a.report(scene)["stuck"]} == \
        {("client1", "server1"), ("client2", "server2")}


def nfs_call(scene, rpc, tid, sent, end, proc="READ"):
    scene.task(30, "kworker/u4:1", ppid=KTHREADD)
    scene.event("sunrpc.begin", 1000, tid=tid, cpu=tid // 20, rpc=rpc, version=4, program="nfs",
                proc=proc, server="filer")
    for ts in sent:
        scene.event("sunrpc.transmit", ts, tid=30, cpu=2, rpc=rpc, xid=rpc)
    if end:
        scene.event("sunrpc.end", end, tid=30, cpu=2, rpc=rpc, round_trip_ns=end - sent[-1])


def test_an_nfs_wait_is_split(b2a):
    scene = Scene()
    nfs_call(scene, 1, 10, [1500, 6500], 9000)
    nfs_call(scene, 2, 20, [1100], 8999, "WRITE")
    scene.sleep(1000, 9000, iowait=1, by=30, waker_cpu=2)
    scene.call(PREAD, 900, 9100, file=scene.data)
    assert not_for_cpu(waits_of(b2a, scene)) == [
        ("network", f"NFSv4 READ on filer, {phase}", None, ns)
        for phase, ns in (("retransmission", 5000), ("round trip", 2500), ("queueing", 500))]


def test_a_sync_waits_for_the_writes_of_its_file_and_a_server_here_is_followed(b2a):
    scene = Scene()
    scene.task(40, "nfsd", ppid=KTHREADD)
    scene.event("nfs.write", 999, tid=20, cpu=1, rpc=1, file=scene.data)
    nfs_call(scene, 1, 20, [1500], 8990, "WRITE")
    scene.event("sunrpc.serve", 1400, tid=40, cpu=3, xid=1)
    scene.io(1, 40, 2000, 2000, 8000, cpu=3)
    scene.sleep(2000, 8000, 40, iowait=1, cpu=3)
    scene.event("sunrpc.reply", 8500, tid=40, cpu=3, xid=1)
    scene.sleep(1000, 9000, iowait=1, by=30, waker_cpu=2)
    scene.call(FSYNC, 900, 9100, file=scene.data)
    assert waits_of(b2a, scene, keys="resource culprit root_cause root_resource")[0] == \
        ("NFSv4 WRITE on filer, round trip", "nfsd", "device", "sda", 6000)


def test_a_server_that_does_not_answer(b2a):
    scene = Scene()
    scene.enter(900, PREAD, file=scene.data)
    nfs_call(scene, 1, 10, [1500], None, "GETATTR")
    scene.switch(1000, 10, 0, 2)
    scene.note(2 * 10**9, 10, slept_in="rpc_wait_bit_killable __rpc_execute")
    assert b2a.report(scene)["stuck"][0]["resource"] == "NFSv4 GETATTR on filer, round trip"
