"""What an arm64 guest sees in place of this machine's programs: Debian's, and a cross-build."""

import functools
import os
import zlib

from support.paths import BUILD, SOURCE

from .archive import CACHE, OWN_SUITE, Archive, locked, new_root, run

TRIPLET = "aarch64-linux-gnu"
LIBRARIES = ["libsqlite3-dev", "libbpf-dev", "libelf-dev", "libdw-dev", "libiberty-dev",
             "zlib1g-dev", "libbz2-dev", "liblzma-dev", "libzstd-dev", "libncurses-dev"]
PROGRAMS = ["busybox-static", "bash", "dash", "coreutils", "grep", "sed", "mawk", "util-linux",
            "mount", "kmod", "libc-bin", "libsqlite3-0", "libdw1", "libstdc++6"]

# The smoke test does without these, and without the converter.
IS_WHOLE = "arm64" in os.environ.get("LKET_GUESTS", "")
MORE_PROGRAMS = ["findutils", "diffutils", "procps", "e2fsprogs", "dmsetup", "fio", "blktrace",
                 "iproute2", "zstd", "btrfs-progs", "mdadm", "python3", "xfsprogs"]


@functools.cache
def root():
    programs = PROGRAMS + MORE_PROGRAMS * IS_WHOLE
    folder = CACHE / f"arm64-{zlib.crc32(repr([OWN_SUITE, LIBRARIES, programs]).encode()):08x}"
    with locked(folder.name):
        if not folder.exists():
            archive = Archive(OWN_SUITE, "arm64")
            with new_root(folder) as new:
                archive.extract(archive.with_all_they_need(programs) + LIBRARIES, new)
                # These links lead to this machine's files. Without them the linker takes archives.
                for link in (new / "usr/lib" / TRIPLET).glob("*.so"):
                    if link.with_suffix(".a").exists():
                        link.unlink()
    return folder


@functools.cache
def build():
    """Returns the folder that takes the place of the build's."""
    folder, libraries = BUILD / root().name, root() / "usr/lib" / TRIPLET
    with locked("arm64-build"):
        if not (folder / "Makefile").exists():
            folder.mkdir(exist_ok=True)
            run("env", "PKG_CONFIG=pkg-config --static", f"PKG_CONFIG_SYSROOT_DIR={root()}",
                f"PKG_CONFIG_LIBDIR={libraries}/pkgconfig", SOURCE / "configure", "--quiet",
                f"--host={TRIPLET}", "--enable-bpf", "--enable-werror",
                f"CPPFLAGS=-isystem {root()}/usr/include", f"LDFLAGS=-L{libraries}", cwd=folder)
        run("env", "-u", "MAKEFLAGS", "make", "-s", "-j2", f"MULTIARCH=../{TRIPLET}/include",
            "all" if IS_WHOLE else "bin/lket", "tests/workload", cwd=folder)
    return folder
