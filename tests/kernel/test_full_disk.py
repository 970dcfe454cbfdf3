"""The converter on a file system that is really full."""

import math
import re
import shlex
import subprocess

import pytest

from support.formats import FORMATS, SIZES, sized
from support.paths import B2A


def pages_of(output):
    files = output.iterdir() if output.is_dir() else [output]
    return sum(math.ceil(file.stat().st_size / 4096) for file in files)


@pytest.mark.extended
def test_every_format_at_every_size(boot, tmp_path):
    """There is room for all of the output but its last page."""
    guest = boot("6.1")
    script = "mkdir -p /run/small; mount -t tmpfs none /run/small; cd /run/small\n" \
        "trap 'cd /; umount /run/small' EXIT; head -c 4096 /dev/zero > other\n"
    for size in SIZES:
        trace = guest.share / f"{size}.lket"
        trace.write_bytes(sized(size))
        for name, options in FORMATS.items():
            convert = shlex.join([str(B2A), *options, "-o", "out", str(trace)])
            folder = tmp_path / f"{name}-{size}"
            folder.mkdir()
            subprocess.run(convert, shell=True, cwd=folder, check=True)
            script += f"""
                mount -o remount,nr_blocks={pages_of(folder / 'out')} .
                said=$({convert} 2>&1); echo "{name} {size} $? $(echo *) $said"\n"""
    lines = guest.run(script).stdout.splitlines()
    assert len(lines) == len(FORMATS) * len(SIZES)
    assert [line for line in lines if not re.fullmatch(
        r"\S+ \w+ 1 other lket-b2a: cannot write out: (No space left on device|.* disk is full)",
        line)] == []
