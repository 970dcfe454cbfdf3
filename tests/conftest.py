import os

import pytest

from guest import kernels
from guest.machine import Guest
from support.converter import Converter
from support.paths import B2A, B2A_SANITIZED
from support.recorders import Tapset


def unavailable(reason):
    """A test that did not run has not passed, and CI must not pretend that it has."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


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


@pytest.fixture
def tapset(boot):
    guest = boot("6.1")
    if not os.path.exists(f"/lib/modules/{guest.kernel.release}/build"):
        unavailable(f"linux-headers-{guest.kernel.release} is not installed")
    return Tapset(guest)


@pytest.fixture(params=["tapset-6.1"])
def recorder(request):
    """Each recorder on each guest kernel."""
    return request.getfixturevalue("tapset")


@pytest.fixture(params=["tapset-6.1"])
def any_recorder(request):
    """For tests that stay within their own process tree."""
    return request.getfixturevalue("tapset")
