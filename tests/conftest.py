import contextlib
import os
import re
import subprocess

import pytest

from guest import kernels
from guest.machine import Guest
from support import servers
from support.converter import Converter
from support.paths import B2A, B2A_SANITIZED, EXAMPLES, LKET
from support.recorders import Bpf, Tapset, ThisMachine

TAPSET = f"tapset-{kernels.SERIES[0]}"
# These take the place of the usual guests and of this machine, for `lket record` alone.
OTHER_GUESTS = os.environ.get("LKET_GUESTS", "").split()
IN_GUESTS = [f"bpf-{series}" for series in OTHER_GUESTS or kernels.SERIES]
HERE = [] if OTHER_GUESTS else ["bpf-here"]

# These load many modules, after which a recorder takes longer to start in that guest.
LAST_IN_GUEST = ("test_files", "test_members", "test_other_kernels", "test_paths", "test_stalls")


def unavailable(reason):
    """A test that did not run has not passed, and CI must not pretend that it has."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def is_marked(item, name):
    """A mark may name some of a test's variants, by a part of their ids."""
    variant = item.name.partition("[")[2]
    return any(not mark.args or any(part in variant for part in mark.args)
               for mark in item.iter_markers(name))


def size_of(item):
    """Which run has the test. That follows from what it needs, unless it has a mark."""
    fixtures, variant = set(item.fixturenames), item.name.partition("[")[2]
    on_later_kernel = any(guest in variant for guest in IN_GUESTS[1:])
    if is_marked(item, "extended") or (on_later_kernel and "every_bpf" not in fixtures):
        return "extended"
    if is_marked(item, "integration") or item.path.parent.name == "integration" or \
            on_later_kernel or "sanitized" in variant or "start_server" in fixtures:
        return "integration"
    return "kernel" if "boot" in fixtures or re.search(r"(tapset|bpf)-", variant) else "quick"


def is_for_other_guest(item):
    guest = re.search(r"bpf-(arm64|rt)", item.name)
    return guest and not any(guest[1] in mark.args for mark in item.iter_markers("not_in"))


def shared_by(item):
    """What takes long to start, so that one worker had best run all the tests that need it."""
    if "start_server" in item.fixturenames:
        return "servers"
    if "every_bpf" in item.fixturenames and size_of(item) == "integration":
        return "later-kernel"
    return "browser" if "chromium" in item.fixturenames else None


def turn_of(item):
    """The long tests start first, so that the workers end together."""
    if shared_by(item):
        return 0
    if item.path.parent.name == "kernel" or "boot" in item.fixturenames:
        return 2 if item.path.stem in LAST_IN_GUEST else 1
    return 3


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Gives each test the mark `size_NAME` for -m."""
    if OTHER_GUESTS:
        items[:] = filter(is_for_other_guest, items)
    items.sort(key=turn_of)
    for item in items:
        item.add_marker(f"size_{size_of(item)}")
        if shared_by(item):
            item.add_marker(pytest.mark.xdist_group(shared_by(item)))


@pytest.fixture(params=[B2A, B2A_SANITIZED], ids=["plain", "sanitized"])
def b2a(request, tmp_path):
    return Converter(request.param, tmp_path)


@pytest.fixture(scope="session")
def boot(tmp_path_factory):
    """Gives the guest of a kernel series. Tests share it until it fails."""
    guests = {}

    def guest_of(series):
        if series not in guests or not guests[series].running:
            try:
                guests[series] = Guest(series, tmp_path_factory.mktemp(f"guest-{series}-"))
            except kernels.Unavailable as error:
                unavailable(str(error))
        return guests[series]

    yield guest_of
    for guest in guests.values():
        guest.stop()


@pytest.fixture(scope="module")
def start_server():
    """Gives the server of a class, with a new database."""
    with contextlib.ExitStack() as stack:
        running = {}

        def server_of(kind):
            if kind not in running:
                running[kind] = stack.enter_context(kind())
            running[kind].new_database()
            return running[kind]

        yield server_of


@pytest.fixture(params=[servers.MariaDB, servers.Postgres, servers.ClickHouse],
                ids=lambda kind: kind.format)
def server(request, start_server):
    return start_server(request.param)


def headers_of(guest):
    folder = f"/lib/modules/{guest.kernel.release}/build"
    if not os.path.exists(folder):
        unavailable(f"linux-headers-{guest.kernel.release} is not installed")
    return folder


@pytest.fixture
def kernel_headers(recorder):
    guest = recorder.machine
    if guest.series == kernels.SERIES[0]:
        return headers_of(guest)
    try:
        return kernels.fetch_headers(guest.series)
    except kernels.Unavailable as error:
        unavailable(str(error))


@pytest.fixture
def tapset(boot):
    guest = boot(kernels.SERIES[0])
    headers_of(guest)
    # SystemTap learns the kernel in its first compile. The other workers wait for that, here.
    Tapset(guest).module(EXAMPLES / "disk-io.stp")
    return Tapset(guest)


def make_recorder(request):
    kind, place = request.param.split("-")
    if kind == "tapset":
        return request.getfixturevalue("tapset")
    if place != "here":
        return Bpf(request.getfixturevalue("boot")(place))
    doctor = subprocess.run([LKET, "doctor"], capture_output=True, text=True).stdout
    if "=> ready" not in doctor.split("The tapset")[0]:
        unavailable(f"lket record cannot run on this machine:\n{doctor}")
    return Bpf(ThisMachine(request.getfixturevalue("tmp_path")))


@pytest.fixture(params=[TAPSET, *IN_GUESTS])
def recorder(request):
    """Each recorder on the first guest kernel. In the extended run, BPF on the others too."""
    return make_recorder(request)


@pytest.fixture(params=[TAPSET, *(IN_GUESTS if OTHER_GUESTS else IN_GUESTS[:1])])
def first_recorder(request):
    """Each recorder on the first guest kernel."""
    return make_recorder(request)


@pytest.fixture(params=[TAPSET, *IN_GUESTS, *HERE])
def any_recorder(request):
    """For tests that stay within their own process tree, so this machine's kernel too."""
    return make_recorder(request)


@pytest.fixture(params=IN_GUESTS)
def bpf(request):
    return make_recorder(request)


@pytest.fixture(params=IN_GUESTS)
def every_bpf(request):
    """For what differs between kernels, so that the integration run has the later ones."""
    return make_recorder(request)


@pytest.fixture(params=[*IN_GUESTS, *HERE])
def any_bpf(request):
    return make_recorder(request)


@pytest.fixture(params=HERE or IN_GUESTS)
def quick_bpf(request):
    """For what no kernel should change, on this machine's since that is fastest."""
    return make_recorder(request)


@pytest.fixture(params=["bpf-here"])
def bpf_here(request):
    return make_recorder(request)
