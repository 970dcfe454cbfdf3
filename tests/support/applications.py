"""Builds the programs of tests/applications."""

import subprocess

from .paths import SOURCE

APPLICATIONS = SOURCE / "tests/applications"

# Only the host has sys/sdt.h, which is the same for every architecture.
SDT_FOLDER = "/usr/include/x86_64-linux-gnu"


def build(machine, source, *flags, name=None, compiler="gcc"):
    """For that machine, into the folder that it shares."""
    path = machine.share / (name or source.split(".")[0])
    subprocess.run([machine.compiler_prefix + compiler, f"-I{SOURCE}/runtime/include", "-o", path,
                    "-idirafter", SDT_FOLDER, *flags, APPLICATIONS / source,
                    *(flag for flag in flags if flag.startswith("-l"))], check=True)
    return path


def build_sites(machine, optimization):
    build(machine, "sites.c", optimization, "-DLIBRARY", "-shared", "-fPIC", name="libsites.so")
    return build(machine, "sites.c", optimization, f"-L{machine.share}", "-lsites",
                 "-Wl,-rpath,$ORIGIN", *["-mno-red-zone"] * (not machine.compiler_prefix))
