"""Requests on a real kernel, against what their clients know."""

import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from guest import kernels
from guest.machine import Guest
from incidents.stage import PRELUDE, disk, perl, until_attached, until_ready
from incidents.waits import far_away
from support.paths import LKET
from support.recorders import Bpf, Light, workload
from support.services import nginx

MS = 10**6
SERVERS = [(family, kind) for family in ("tcp", "unix")
           for kind in ("threads", "forks", "epoll", "uring")] + [("tcp6", "epoll")]
EACH_KIND = "; ".join(workload("requests", *server) for server in SERVERS)
FAMILY = "CASE substr(service, 1, 1) WHEN '@' THEN 'unix' WHEN '[' THEN 'tcp6' ELSE 'tcp' END"


def check_each_kind(recorder):
    recording = recorder.record(f"sh -c '{EACH_KIND}'", events="default")
    db = recording.whole
    assert "refused its program" not in recording.result.stderr
    for family, kind in SERVERS:
        rows = db.rows(f"""SELECT kind, client_comm, request_bytes, answer_bytes, dur, serve_ns,
                           accept_ns + read_ns + serve_ns + send_ns FROM service_requests
                           WHERE comm = ? AND {FAMILY} = ?""", kind, family)
        sizes = (None, None) if family == "unix" else (14, 13)
        assert [row[:4] for row in rows] == [("request", "client", *sizes)] * 6, (family, kind)
        assert all(dur == phases and serve >= 30 * MS for *_, dur, serve, phases in rows)
        assert sum(row[4] for row in rows) <= recording.told[f"{kind}_{family}"]
    assert db.one("SELECT count(*) FROM client_requests WHERE dur >= ?", 30 * MS) == 54
    assert db.one("SELECT count(*) FROM socket_send WHERE connection IN "
                  "(SELECT connection FROM socket_read WHERE origin)") == 2 * 5 * 6
    assert b"secret" not in recording.files[0].read_bytes()
    first = recording.converter.report("--comm", "client", *recording.files)["critical_path"]
    slept = [row for row in first if row["operation"] == "clock_nanosleep" and row["via"]]
    assert {row["comm"] for row in slept} == {kind for _, kind in SERVERS}
    assert sum(row["ns"] for row in slept) >= 54 * 29 * MS


@pytest.mark.integration("tapset", "6.")
def test_each_kind_of_server(any_recorder):
    check_each_kind(any_recorder)


@pytest.mark.integration("6.")
def test_each_kind_of_server_with_light(any_bpf):
    check_each_kind(Light(any_bpf.machine))


def test_the_later_kernel_has_tracepoints_for_them(every_bpf):
    db = every_bpf.record(workload("requests", "tcp", "epoll"), events="default").whole
    assert db.column("SELECT kind FROM service_requests") == ["request"] * 6
    assert db.one("SELECT count(*) FROM socket_state WHERE flags LIKE '%accepted%'") == 2


@pytest.mark.integration
def test_an_untraced_server_is_followed_but_its_addresses_stay_out(bpf):
    recording = bpf.capture(f"""
        {bpf.command_line('sh -c "until [ -e done ]; do sleep 0.1; done"', events='socket')} &
        recorder=$!; {until_attached()}
        {workload('requests', 'tcp', 'epoll')}; {workload('requests', 'unix', 'epoll')}
        touch done; wait""")
    assert recording.whole.one("SELECT count(*), count(origin), count(local_address) "
                               "FROM socket_read") == (24, 0, 0)
    assert recording.whole.rows("SELECT * FROM service_requests") == []


def test_a_slow_request_sets_off_a_dump(bpf_here):
    recording = bpf_here.capture(bpf_here.command_line(
        workload("requests", "unix", "epoll"), output="trace.lket", events="default",
        options="--light --flight 4M --trigger-slower 25ms"))
    report = recording.converter.report(recording.files[0])
    assert (report["trigger"]["kind"], report["trigger"]["name"]) == ("request", "request")
    assert report["findings"][0].startswith("epoll answered ")


@pytest.mark.integration
def test_fifty_thousand_connections_at_once(bpf_here):
    recording = bpf_here.record(workload("crowd", 5, 10000), events="default",
                                options="--light --buffer 128M")
    report = recording.converter.report("--comm", "crowded", *recording.files)
    assert report["lost"] == 0
    assert [(service["count"], service["others"]) for service in report["services"]] == \
        [(20000, {})] * 5


@pytest.mark.integration
@pytest.mark.parametrize("client", ["redis-cli -h 192.0.2.7 -p 7000 -r 32 get key",
                                    "redis-benchmark -h 192.0.2.7 -p 7000 -c 1 -n 30 -t get"],
                         ids=["blocking", "epoll"])
def test_a_distant_server_takes_its_round_trips_with_light(bpf, client):
    """Each client makes 33 round trips of 100 ms, counting those in which it connects."""
    recording = bpf.record(f"{client} > /dev/null", events="default", options="--light",
                           before=PRELUDE + far_away("delay 50ms") + """
        redis-server --port 7000 --save '' --protected-mode no > /dev/null & later kill $!
        until redis-cli -p 7000 ping > /dev/null 2>&1; do sleep 0.1; done""")
    for chosen in [], ["--comm", client.split()[0]]:
        report = recording.converter.report(*chosen, *recording.files)
        waited = [row["ns"] for row in report["critical_path"]
                  if row["cause"] == "network" and not row["is_idle"]]
        assert sum(waited) == pytest.approx(3300 * MS, rel=0.1)
        assert "192.0.2.7:7000" in report["findings"][0]


DATABASE = perl("db", """
    use Socket; socket L, PF_INET, SOCK_STREAM, 0; bind L, sockaddr_in 7000, INADDR_ANY or die;
    listen L, 8; ready;
    while (accept C, L) {
        while (sysread C, $_, 99) { open F, '>', 'table'; flock F, 2; close F; syswrite C, 'done' }
        open F, '>', 'done'
    }""")
SHOP = perl("shop", """
    use Socket; socket S, PF_INET, SOCK_STREAM, 0;
    connect S, sockaddr_in 7000, inet_aton '192.0.2.2' or die;
    for (1..3) { syswrite S, 'update'; sysread S, $_, 99 }""")
BACKUP = perl("backup", """
    open F, '>', 'table'; flock F, 2; ready;
    pause 0.1 until do { open L, '/proc/locks'; grep /->/, <L> }; pause 2""")


def joined(name, number, date):
    return PRELUDE + f"""
        hostname {name}; date -s '{date}' > /dev/null; modprobe virtio_net
        ip address add 192.0.2.{number}/24 dev eth0; ip link set eth0 up
    """


@pytest.mark.integration
def test_a_wait_goes_on_into_the_request_on_another_machine(boot, tmp_path):
    boot(kernels.SERIES[0])
    cables = socket.socketpair()
    with ThreadPoolExecutor(2) as pool, cables[0], cables[1]:
        booting = [pool.submit(Guest, kernels.SERIES[0], tmp_path / name, 1, 768, cable=cable)
                   for name, cable in zip(("web", "store"), cables)]
        with booting[0].result() as web, booting[1].result() as store:
            serving = pool.submit(Bpf(store).capture, joined("store", 2, "2031-05-06 07:08") +
                                  DATABASE + BACKUP + until_ready("./db") + f"""
                {LKET} record -a --buffer 8M -o trace & recorder=$!; {until_attached()}
                {until_ready("./backup")}
                touch {store.share}/serves; until [ -e done ]; do sleep 0.1; done
                kill -INT $recorder; wait $recorder""")
            web.run(joined("web", 1, "2020-01-02 03:04"))
            while not (store.share / "serves").exists() and not serving.done():
                web.run("sleep 0.2")
            asking = Bpf(web).record("./shop", before=SHOP, events="default")
            traces = [*asking.files, *serving.result().files]
    alone = asking.converter.report(*asking.files)["critical_path"][0]
    assert (alone["cause"], alone["resource"]) == ("network", "TCP 192.0.2.2:7000")
    report = asking.converter.report(*traces)
    row = report["critical_path"][0]
    assert (row["comm"], row["host"], row["cause"]) == ("backup", "store", "sleep")
    assert [(hop["comm"], hop["host"], hop["cause"]) for hop in row["via"]] == \
        [("shop", None, "peer"), ("db", "store", "lock")]
    assert "db on the host store" in report["findings"][0] and "backup" in report["findings"][0]
    assert asking.converter.database(*traces).rows("""
        SELECT asked.comm, served.comm, served.dur < asked.dur FROM client_requests asked
        JOIN service_requests served USING (connection_id, stream_offset)""") == \
        [("shop", "db", 1)] * 3


def web_server(name, port, work):
    return perl(name, f"""
        use Socket; socket L, PF_INET, SOCK_STREAM, 0; setsockopt L, SOL_SOCKET, SO_REUSEADDR, 1;
        bind L, sockaddr_in {port}, INADDR_LOOPBACK or die; listen L, 64; fork; ready;
        while (accept C, L) {{
            sysread C, $_, 4096; {work};
            syswrite C, "HTTP/1.0 200 OK\\r\\nContent-Length: 2\\r\\n\\r\\nok"; close C
        }}""")


def web_client(name, path, count):
    return perl(name, f"""
        use Socket; fork; fork;
        for (1..{count}) {{
            socket S, PF_INET, SOCK_STREAM, 0; connect S, sockaddr_in 7100, INADDR_LOOPBACK or die;
            syswrite S, "GET {path} HTTP/1.0\\r\\n\\r\\n"; 1 while sysread S, $_, 4096; pause 0.05
        }}
        1 while wait > 0""")


@pytest.mark.integration
@pytest.mark.parametrize("options", ["", "--light"], ids=["default", "light"])
def test_only_the_slow_upstreams_requests_lead_to_its_disk(bpf, options):
    """Only nginx is traced. Each slow request must show the disk's 200 ms."""
    recording = bpf.capture(
        PRELUDE + disk(0, 200) +
        web_server("archive", 7101, "sysopen F, '/dev/nullb0', 040001; syscall 1, fileno F, "
                   "syscall(9, 0, 4096, 3, 34, -1, 0), 4096") + web_server("cache", 7102, "") +
        web_client("slow", "/slow", 10) + web_client("quick", "/", 30) +
        until_ready("./archive") + until_ready("./cache") + "(\n" +
        nginx(7100, "location /slow { proxy_pass http://127.0.0.1:7101; } "
                    "location / { proxy_pass http://127.0.0.1:7102; }") + f"""
        {bpf.command_line(pid='$servers', events='default', options=options)} & recorder=$!
        {until_attached()}; ./slow & ./quick; wait $!; kill -INT $recorder; wait $recorder)""")
    rows = recording.whole.rows("""
        SELECT client_comm, count(*), sum(on_disk > 190e6), sum(on_disk > 0) FROM (
            SELECT client_comm, sum(ns * (root_cause = 'device')) AS on_disk
            FROM service_requests JOIN causes USING (operation_id) GROUP BY operation_id)
        GROUP BY 1 ORDER BY 1""")

    assert rows[0] == ("quick", 120, 0, 0)
    assert rows[1][:2] == ("slow", 40) and rows[1][2] >= 38
    report = recording.converter.report(*recording.files)
    assert report["subject"]["kind"] == "requests"
    assert "nullb0" in report["findings"][0]
