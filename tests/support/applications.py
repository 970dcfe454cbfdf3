"""Builds the programs of tests/applications."""

import subprocess

from .paths import SOURCE

APPLICATIONS = SOURCE / "tests/applications"


def build(folder, source, *flags, name=None, compiler="gcc"):
    path = folder / (name or source.split(".")[0])
    subprocess.run([compiler, f"-I{SOURCE}/runtime/include", "-o", path, *flags,
                    APPLICATIONS / source, *(flag for flag in flags if flag.startswith("-l"))],
                   check=True)
    return path


def build_sites(folder, optimization):
    build(folder, "sites.c", optimization, "-DLIBRARY", "-shared", "-fPIC", name="libsites.so")
    return build(folder, "sites.c", optimization, "-mno-red-zone", f"-L{folder}", "-lsites",
                 "-Wl,-rpath,$ORIGIN")
