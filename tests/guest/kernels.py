"""Debian's kernels, each with an initramfs."""

import re
import shutil
import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path

from . import arm64
from .archive import CACHE, OWN_SUITE, Archive, Unavailable, locked, new_root, run

# The first is Debian's own, for which its SystemTap is made.
SERIES = ["6.12"] if OWN_SUITE == "trixie" else ["6.1", "6.12"]

# Those that this machine could not install: the suite, the architecture and the meta-package.
OTHERS = {"arm64": (OWN_SUITE, "arm64", "linux-image-arm64"),
          "rt": ("trixie-backports", "amd64", "linux-image-rt-amd64"),
          "5.10": ("bullseye", "amd64", "linux-image-amd64")}
BOOT_MODULES = ["virtio_pci", "9pnet_virtio", "9p", "overlay"]
SCSI_DEBUG = "kernel/drivers/scsi/scsi_debug.ko"
INIT = Path(__file__).with_name("init")


@dataclass
class Kernel:
    release: str
    image: Path
    initramfs: Path
    modules: Path


def archive_of(series):
    return Archive(*OTHERS.get(series, ())[:2])


def release_of(series):
    """The release changes with every update, so ask the meta-packages."""
    packages, start = ([OTHERS[series][2]], r"\d") if series in OTHERS else \
        (["linux-image-amd64", f"linux-image-{series}-amd64"], re.escape(f"{series}."))
    for package in archive_of(series).dependencies(*packages):
        if found := re.fullmatch(rf"linux-image-({start}\S+)", package):
            return found[1]
    raise Unavailable(f"apt knows no Linux {series}; run apt-get update")


def unpack(archive, release, folder):
    package = f"linux-image-{release}"
    parts = [part for part in archive.dependencies(package) if part.endswith(release)]
    with new_root(folder) as root:
        archive.extract([package, *parts], root)
        modules = root / "lib/modules" / release / "kernel"
        for unused in ("sound", "drivers/gpu", "drivers/media", "drivers/iio"):
            shutil.rmtree(modules / unused, ignore_errors=True)
        for hardware in filter(Path.is_dir, (modules / "drivers/net").iterdir()):
            shutil.rmtree(hardware)
        run("depmod", "-b", root, release)


def fetch_headers(series):
    """Returns where modules are built. Installing these would put their kernel into /boot too."""
    archive, package = archive_of(series), f"linux-headers-{release_of(series)}"
    folder, build = CACHE / package, f"usr/src/{package}"
    if not folder.exists():
        parts = archive.dependencies(package)
        with new_root(folder) as root:
            archive.extract([package, *(part for part in parts if "-headers-" in part)], root)
            Archive().extract([part for part in parts if "-kbuild-" in part], root)
            makefile = root / build / "Makefile"
            makefile.write_text(makefile.read_text().replace("/usr/src/", f"{folder}/usr/src/"))
            # With it, each module would get BTF, which takes pahole.
            (root / build / "vmlinux").unlink(missing_ok=True)
    return folder / build


def add_scsi_debug(release, folder):
    """Debian leaves it out on arm64, so it is built from Debian's source."""
    source = "linux-source-" + ".".join(release.split(".")[:2])
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        Archive(*OTHERS["arm64"][:2]).extract([source], scratch)
        run("tar", "-xf", f"usr/src/{source}.tar.xz", "--strip-components=3", "--wildcards",
            *(f"{source}/drivers/scsi/{name}"
              for name in ("scsi_debug.c", "sd.h", "scsi_logging.h")), cwd=scratch)
        (Path(scratch) / "Kbuild").write_text("obj-m := scsi_debug.o\n")
        run("env", "-u", "MAKEFLAGS", "make", "-C", fetch_headers("arm64"), f"M={scratch}",
            f"CROSS_COMPILE={arm64.TRIPLET}-")
        shutil.copy(f"{scratch}/scsi_debug.ko", folder / "lib/modules" / release / SCSI_DEBUG)
    run("depmod", "-b", folder, release)


def make_initramfs(release, folder, busybox, target):
    order = run("modprobe", "-d", folder, "-S", release, "--show-depends", "-a", *BOOT_MODULES)
    modules = dict.fromkeys(re.findall(r"(?m)^insmod (.+?) *$", order.decode()))
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        root = Path(scratch)
        shutil.copy(busybox, root / "busybox")
        shutil.copy(INIT, root / "init")
        for number, module in enumerate(modules):
            content = run("xz", "-dc", module) if module.endswith(".xz") else \
                Path(module).read_bytes()
            (root / f"{number:02}.ko").write_bytes(content)
        names = "\n".join(path.name for path in root.iterdir()).encode()
        target.write_bytes(run("cpio", "-o", "-H", "newc", "-R", "0:0", cwd=root, input=names))


def fetch(series):
    busybox = arm64.root() / "bin/busybox" if series == "arm64" else shutil.which("busybox")
    if not busybox:
        raise Unavailable("busybox is not installed")
    release = release_of(series)
    folder = CACHE / release
    initramfs = folder / f"initramfs-{zlib.crc32(INIT.read_bytes()):08x}"
    image, modules = folder / "boot" / f"vmlinuz-{release}", folder / "lib/modules" / release
    with locked(release):
        if not (modules / "kernel/drivers/net").exists():
            shutil.rmtree(folder, ignore_errors=True)
            unpack(archive_of(series), release, folder)
        if not initramfs.exists():
            make_initramfs(release, folder, busybox, initramfs)
        if series == "arm64" and arm64.IS_WHOLE and not (modules / SCSI_DEBUG).exists():
            add_scsi_debug(release, folder)
    return Kernel(release, image if image.exists() else modules / "vmlinuz", initramfs, modules)
