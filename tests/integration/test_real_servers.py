"""The requests of Debian's servers, against their clients' own logs and against planted faults."""

import fcntl
import statistics
import subprocess

import pytest

from support.servers import free_port, postgres_program
from support.services import APPLICATIONS, load, nginx, serving, upstream

SECONDS = 3
ZIPPED = "root .; index page; gzip on; gzip_types *; keepalive_requests 100000;"
PAGE = "seq 30000 > page\n"
CERTIFICATE = ("openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=x -keyout key -out certificate "
               "2> /dev/null\n")
FASTCGI = """location / { fastcgi_pass 127.0.0.1:%d; root .; fastcgi_param REQUEST_METHOD GET;
    fastcgi_param SCRIPT_FILENAME $realpath_root/index.php; fastcgi_param QUERY_STRING $args; }"""
AS_NOBODY = "setpriv --reuid nobody --regid nogroup --clear-groups"


@pytest.fixture(autouse=True)
def one_at_a_time():
    """Some of these keep every CPU busy, which would be a second fault in the others."""
    with open(__file__) as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def recorded(recorder, job, before="", options=""):
    """Also returns the times that the client named `client` has logged."""
    recording = recorder.record(
        "bash job", f"{before}\ncat > job <<'JOB'\n{job}\nJOB", "cat client.log",
        events="default", options=options)
    return recording, sorted(map(int, recording.result.stdout.split()))


def report_of(recording, *filters):
    return recording.converter.report(*filters, *recording.files)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("built")
    subprocess.run(["go", "build", "-o", folder / "api", APPLICATIONS / "api.go"], check=True)
    subprocess.run(["javac", "-d", folder, APPLICATIONS / "Api.java"], check=True)
    return folder


def postgres(port):
    """The server keeps every CPU busy. Its client comes first, or it would log its own delays."""
    return serving(f"{AS_NOBODY} {postgres_program('postgres')} -D data -p {port} -h 127.0.0.1 "
                   "-k ''", port) + f"""
        until {postgres_program('pg_isready')} -qh 127.0.0.1 -p {port}; do sleep 0.1; done
        echo 'SELECT count(*) FROM generate_series(1, 5000)' > query
        chrt -f 1 {postgres_program('pgbench')} -h 127.0.0.1 -p {port} -U lket -nlf query \\
            -c 32 -T {SECONDS} postgres > /dev/null
        cut -d ' ' -f 3 pgbench_log.* | sed 's/$/000/' > client.log"""


def loaded(server, port, built):
    """What to do beforehand, and the job."""
    def asking(kind="http", path="/"):
        return load("client", kind, port, 32, SECONDS, path)

    return {
        "nginx": (PAGE, nginx(port, ZIPPED) + asking()),
        "nginx-tls": (PAGE + CERTIFICATE, nginx(
            port, f"{ZIPPED} ssl_certificate certificate; ssl_certificate_key key;", "ssl") +
            asking("tls")),
        "postgres": (f"chown nobody .; {AS_NOBODY} {postgres_program('initdb')} -NA trust -U lket "
                     "data > /dev/null", postgres(port)),
        "redis": ("", serving(f"redis-server --bind 127.0.0.1 --port {port} --save ''", port) +
                  asking("redis", 100000)),
        "go": ("", serving(f"{built}/api {port}", port) + asking(path="/sleep")),
        "java": ("", serving(f"java -cp {built} Api {port}", port) + asking()),
    }[server]


@pytest.mark.extended("default")
@pytest.mark.parametrize("options", ["", "--light"], ids=["default", "light"])
@pytest.mark.parametrize("server", ["nginx", "nginx-tls", "postgres", "redis", "go", "java"])
def test_counts_and_times_are_those_of_the_client(bpf_here, built, server, options):
    port = free_port()
    before, job = loaded(server, port, built)
    recording, times = recorded(bpf_here, job, before, options)
    (service,) = report_of(recording, "--service", port)["services"]

    assert service["count"] == pytest.approx(len(times), rel=0.1)
    assert service["p50"] == pytest.approx(statistics.median(times), rel=0.1)
    assert service["total_ns"] == pytest.approx(sum(times), rel=0.1)
    assert sum(row["ns"] for row in service["critical_path"]) == service["total_ns"]


def node(port):
    return serving(f"UV_THREADPOOL_SIZE=1 node {APPLICATIONS}/api.js {port}", port)


def beside_heavy_client(port, path, heavy_path, heavy_connections=1):
    return f"""{load('heavy-client', 'once', port, heavy_connections, 3, heavy_path)} &
        until grep -qs heavy-client /proc/$!/task/*/comm; do sleep 0.05; done
        {load('client', 'once', port, 1, 2, path)}; wait $!"""


def share_behind(report, place):
    """Of the client's time, the part behind the heavy client's requests in that place.

    Waits for a CPU depend on what else the machine is doing, so they count for neither."""
    rows = [row for row in report["critical_path"] if row["via"] and row["cause"] != "runqueue"]
    return sum(row["ns"] for row in rows if any(
        hop["cause"] == "backlog" and hop["resource"].startswith(place) and
        hop["resource"].endswith("behind a request of heavy-client") for hop in row["via"])) / \
        sum(row["ns"] for row in rows)


@pytest.mark.parametrize("path, heavy_path, place", [("/stat", "/login", "thread pool"),
                                                     ("/", "/report", ("socket", "accept queue"))])
def test_a_request_waits_behind_another_clients(bpf_here, path, heavy_path, place):
    port = free_port()
    recording, _ = recorded(bpf_here, node(port) + beside_heavy_client(port, path, heavy_path))
    assert share_behind(report_of(recording, "--comm", "client"), place) > 0.8
    own, waited = recording.db.one("""
        SELECT sum(ns * (cause = 'running')), sum(ns) FROM service_requests
        JOIN causes USING (operation_id) WHERE client_comm = 'client'""")
    assert own < waited / 10


def test_the_accept_queue_of_workers_behind_a_proxy(bpf_here):
    port, workers = free_port(), free_port()
    recording, _ = recorded(bpf_here, f"""
        echo '<?php if ($_SERVER["QUERY_STRING"]) usleep(200000); echo "ok";' > index.php
        printf '[global]\\nerror_log=/dev/stderr\\n[www]\\nlisten=127.0.0.1:{workers}\\n' > pool
        printf 'pm=static\\npm.max_children=2\\n' >> pool
        {serving('/usr/sbin/php-fpm* -nRFy pool', workers)}
        {nginx(port, FASTCGI % workers)}
        {beside_heavy_client(port, '/', '/?slow', 3)}""")
    report = report_of(recording, "--comm", "client")
    assert share_behind(report, "accept queue") > 0.8
    assert "more workers" in report["next"]


def test_a_server_that_became_slow_by_its_upstream(bpf_here, built):
    def trace(seconds):
        port, behind = free_port(), free_port()
        return recorded(bpf_here, upstream("backend", behind, seconds) +
                        serving(f"{built}/api {port}", port) +
                        load("client", "http", port, 4, 1, f"/{behind}"))[0]

    quick, slow = trace(0), trace(0.2)
    report = report_of(slow, "--comm", "api", "--baseline", *quick.files)
    assert report["subject"]["kind"] == "requests"
    assert "Slower than the baseline: requests to api, at 2" in " ".join(report["findings"][:2])
    assert {(row["comm"], row["cause"]) for row in report["critical_path"]
            if row["ns"] > 150 * 10**6 and row["cause"] != "unknown"} == {("backend", "sleep")}


def test_a_healthy_server_gets_no_advice_for_its_polls_and_streams(bpf_here):
    port = free_port()
    recording, times = recorded(bpf_here, f"""{node(port)}
        {load('poller', 'once', port, 2, 0.1, '/poll')} & polling=$!
        {load('listener', 'once', port, 1, 0.1, '/events')} &
        {load('client', 'once', port, 1, 1)}; wait $! $polling""")
    report = report_of(recording, "--comm", "api")
    (service,) = report["services"]
    assert (service["count"], service["others"]) == (len(times), {"long_poll": 2, "stream": 1})
    assert report["next"] is None
