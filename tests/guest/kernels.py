"""Debian's kernels, downloaded and unpacked into the user's cache, each with an initramfs."""

import contextlib
import fcntl
import os
import re
import shutil
import subprocess
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

# The first is Debian's own, for which its SystemTap is made.
SERIES = ["6.12"] if "trixie" in Path("/etc/os-release").read_text() else ["6.1", "6.12"]
BOOT_MODULES = ["virtio_pci", "9pnet_virtio", "9p", "overlay"]
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "lket" / "guest"
INIT = Path(__file__).with_name("init")
TOOLS = {**os.environ, "PATH": os.environ["PATH"] + ":/usr/sbin:/sbin"}


class Unavailable(Exception):
    """This machine lacks something that the guest needs."""


@dataclass
class Kernel:
    release: str
    image: Path
    initramfs: Path
    modules: Path


def run(*command, **options):
    try:
        return subprocess.run(command, check=True, capture_output=True, env=TOOLS, **options).stdout
    except FileNotFoundError as error:
        raise Unavailable(f"{command[0]} is not installed") from error
    except subprocess.CalledProcessError as error:
        raise Unavailable(f"{command[0]} failed: {error.stderr.decode().strip()}") from error


def release_of(series):
    """The release changes with every update, so ask the meta-packages."""
    depends = run("apt-cache", "depends", "linux-image-amd64", f"linux-image-{series}-amd64")
    found = re.search(rf"Depends: linux-image-({re.escape(series)}\.\S+)", depends.decode())
    if not found:
        raise Unavailable(f"apt knows no Linux {series}; run apt-get update")
    return found[1]


@contextlib.contextmanager
def unpacking(packages, folder):
    """Gives the packages' files to adjust. They appear as `folder` only once that is done."""
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        run("apt-get", "download", *packages, cwd=scratch)
        root = Path(scratch) / "root"
        for archive in list(Path(scratch).glob("*.deb")):
            run("dpkg", "-x", archive, root)
        yield root
        root.rename(folder)


def unpack(release, folder):
    with unpacking([f"linux-image-{release}"], folder) as root:
        if not (root / "lib").exists():
            (root / "lib").symlink_to("usr/lib")
        for unused in ("sound", "drivers/gpu", "drivers/media", "drivers/net", "drivers/iio"):
            shutil.rmtree(root / "lib/modules" / release / "kernel" / unused, ignore_errors=True)
        run("depmod", "-b", root, release)


def fetch_headers(release):
    """Returns where modules are built. Installing these would put their kernel into /boot too."""
    package = f"linux-headers-{release}"
    folder, build = CACHE / package, f"usr/src/{package}"
    if not folder.exists():
        depends = run("apt-cache", "depends", package).decode()
        parts = re.findall(r"Depends: (linux-(?:headers|kbuild)-\S+)", depends)
        with unpacking([package, *parts], folder) as root:
            makefile = root / build / "Makefile"
            makefile.write_text(makefile.read_text().replace("/usr/src/", f"{folder}/usr/src/"))
            # With it, each module would get BTF, which takes pahole.
            (root / build / "vmlinux").unlink(missing_ok=True)
    return folder / build


def make_initramfs(release, folder, target):
    order = run("modprobe", "-d", folder, "-S", release, "--show-depends", "-a", *BOOT_MODULES)
    modules = dict.fromkeys(re.findall(r"(?m)^insmod (.+?) *$", order.decode()))
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        root = Path(scratch)
        shutil.copy(shutil.which("busybox") or "/bin/busybox", root / "busybox")
        shutil.copy(INIT, root / "init")
        for number, module in enumerate(modules):
            content = run("xz", "-dc", module) if module.endswith(".xz") else \
                Path(module).read_bytes()
            (root / f"{number:02}.ko").write_bytes(content)
        names = "\n".join(path.name for path in root.iterdir()).encode()
        target.write_bytes(run("cpio", "-o", "-H", "newc", "-R", "0:0", cwd=root, input=names))


def fetch(series):
    for program in ("qemu-system-x86_64", "busybox"):
        if not shutil.which(program):
            raise Unavailable(f"{program} is not installed")
    release = release_of(series)
    folder = CACHE / release
    initramfs = folder / f"initramfs-{zlib.crc32(INIT.read_bytes()):08x}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with open(CACHE / f"{release}.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            unpack(release, folder)
        if not initramfs.exists():
            make_initramfs(release, folder, initramfs)
    return Kernel(release, folder / "boot" / f"vmlinuz-{release}", initramfs,
                  folder / "lib/modules" / release)
