"""Debian's packages of any suite and architecture, unpacked into the user's cache. Nothing is
installed, and the machine's own sources stay as they are."""

import contextlib
import fcntl
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lket" / "guest"
TOOLS = {**os.environ, "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}
OWN_SUITE = re.search(r"VERSION_CODENAME=(\w+)|$", Path("/etc/os-release").read_text())[1]
DAY = 86400


class Unavailable(Exception):
    """This machine lacks something that the guest needs."""


def run(*command, **options):
    try:
        return subprocess.run(command, check=True, capture_output=True, env=TOOLS, **options).stdout
    except FileNotFoundError as error:
        raise Unavailable(f"{command[0]} is not installed") from error
    except subprocess.CalledProcessError as error:
        raise Unavailable(f"{command[0]} failed: {error.stderr.decode().strip()}") from error


@contextlib.contextmanager
def locked(name):
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{name}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def own_lists(suite, architecture):
    """Returns apt's options for lists of that suite, from the mirror that the machine uses."""
    folder = CACHE / f"apt-{suite}-{architecture}"
    sources, stamp = folder / "sources.list", folder / "updated"
    options = [f"-o{setting}" for setting in (
        f"APT::Architecture={architecture}", f"APT::Architectures={architecture}",
        f"Dir::Etc::SourceList={sources}", "Dir::Etc::SourceParts=-", f"Dir::Cache={folder}",
        f"Dir::State::Lists={folder}/lists", "Dir::State::Status=/dev/null", "APT::Sandbox::User=",
        "Acquire::Languages=none")]
    with locked(folder.name):
        if not stamp.exists() or stamp.stat().st_mtime < time.time() - DAY:
            mirrors = run("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian")
            if not mirrors:
                raise Unavailable("apt knows no mirror of Debian; run apt-get update")
            (folder / "lists/partial").mkdir(parents=True, exist_ok=True)
            sources.write_text(f"deb {mirrors.split()[0].decode()} {suite} main\n")
            run("apt-get", *options, "--error-on=any", "update")
            stamp.touch()
    return options


class Archive:
    """With no arguments, the one that this machine installs from."""

    def __init__(self, suite=None, architecture="amd64"):
        self.options = own_lists(suite, architecture) if suite else []

    def dependencies(self, *packages):
        listed = run("apt-cache", *self.options, "depends", *packages).decode()
        return re.findall(r"Depends: ([^<\s]+)", listed)

    def with_all_they_need(self, packages):
        plan = run("apt-get", *self.options, "-s", "--no-install-recommends", "install", *packages)
        return re.findall(r"(?m)^Inst (\S+)", plan.decode())

    def extract(self, packages, root):
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            run("apt-get", *self.options, "download", *packages, cwd=scratch)
            for package in Path(scratch).glob("*.deb"):
                run("bash", "-o", "pipefail", "-c",
                    'dpkg --fsys-tarfile "$1" | tar -x --keep-directory-symlink -C "$2"', "-",
                    package, root)


@contextlib.contextmanager
def new_root(folder):
    """Gives a root to fill, with a merged /usr. It appears as `folder` only once that is done."""
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        root = Path(scratch) / "root"
        for name in ("bin", "sbin", "lib"):
            (root / "usr" / name).mkdir(parents=True)
            (root / name).symlink_to(f"usr/{name}")
        yield root
        root.rename(folder)
