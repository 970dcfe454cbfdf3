import contextlib
import os
import re
import subprocess

import pytest

from guest import kernels
from guest.machine import Guest
from support import servers
from support.converter import Converter
from support.paths import B2A, B2A_SANITIZED, LKET
from support.recorders import Bpf, Tapset, ThisMachine

TAPSET = f"tapset-{kernels.SERIES[0]}"
# These take the place of the usual guests and of this machine, for `lket record` alone.
OTHER_GUESTS = os.environ.get("LKET_GUESTS", "").split()
IN_GUESTS = [f"bpf-{series}" for series in OTHER_GUESTS or kernels.SERIES]
IN_CI = IN_GUESTS if OTHER_GUESTS or os.environ.get("LKET_MATRIX") else IN_GUESTS[-1:]
HERE = [] if OTHER_GUESTS else ["bpf-here"]
# Longest first. A newer kernel takes longer to verify the programs.
GROUPS = [TAPSET, *reversed(IN_GUESTS), "servers", None]


def unavailable(reason):
    """A test that did not run has not passed, and CI must not pretend that it has."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def group_of(item):
    """Tests in a group share a guest and its compiled modules, or the database servers."""
    if recorder := re.search(r"(tapset|bpf)-(6[.\d]+|arm64|rt)", item.name):
        return recorder[0]
    if "tapset" in item.fixturenames:
        return TAPSET
    if "boot" in item.fixturenames:
        return IN_GUESTS[0]
    return "servers" if "start_server" in item.fixturenames else None


def is_for_other_guest(item):
    guest = re.search(r"bpf-(arm64|rt)", item.name)
    return guest and not any(guest[1] in mark.args for mark in item.iter_markers("not_in"))


def is_only_in_matrix(item):
    """The mark may name some of a test's variants, by a part of their ids."""
    mark = item.get_closest_marker("in_matrix")
    variant = item.name.partition("[")[2]
    return mark and (not mark.args or any(part in variant for part in mark.args))


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """A group goes to one worker, and the long ones start first. Both workers then share the BPF
    tests of the first kernel, so that they end together."""
    if OTHER_GUESTS:
        items[:] = filter(is_for_other_guest, items)
    elif not os.environ.get("LKET_MATRIX"):
        items[:] = [item for item in items if not is_only_in_matrix(item)]
    items.sort(key=lambda item: GROUPS.index(group_of(item)))
    for item in items:
        if group_of(item) not in (None, IN_GUESTS[0]) and not OTHER_GUESTS:
            item.add_marker(pytest.mark.xdist_group(group_of(item)))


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


@pytest.fixture(params=[TAPSET, *IN_CI])
def recorder(request):
    """Each recorder and each guest kernel; with `make matrix`, in every combination."""
    return make_recorder(request)


@pytest.fixture(params=[TAPSET, *(IN_GUESTS if OTHER_GUESTS else IN_GUESTS[:1])])
def first_recorder(request):
    """Each recorder on the first guest kernel."""
    return make_recorder(request)


@pytest.fixture(params=[TAPSET, *IN_CI, *HERE])
def any_recorder(request):
    """For tests that stay within their own process tree, so this machine's kernel too."""
    return make_recorder(request)


@pytest.fixture(params=IN_CI)
def bpf(request):
    return make_recorder(request)


@pytest.fixture(params=IN_GUESTS)
def every_bpf(request):
    return make_recorder(request)


@pytest.fixture(params=[*IN_CI, *HERE])
def any_bpf(request):
    return make_recorder(request)


@pytest.fixture(params=HERE or IN_GUESTS)
def quick_bpf(request):
    """For what no kernel should change, on this machine's since that is fastest."""
    return make_recorder(request)


@pytest.fixture(params=["bpf-here"])
def bpf_here(request):
    return make_recorder(request)
