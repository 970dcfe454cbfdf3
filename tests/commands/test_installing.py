"""Ways to install. None may need the source afterwards."""

import shutil
import subprocess

import pytest

from guest import kernels
from support.paths import BUILD, LKET, SOURCE


def shell(script, folder):
    result = subprocess.run(["bash", "-ec", f"unset MAKEFLAGS\n{script}"], cwd=folder,
                            capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def assert_does_the_main_job(recorder, prefix):
    recording = recorder.capture(f"""
        {prefix}/bin/lket record -- dd if=/dev/zero of={prefix}/written count=8 conv=fsync
        {prefix}/bin/lket-b2a -o trace.html trace.lket; {prefix}/bin/lket-b2a -F latency trace.lket
        {prefix}/bin/lket env -r {kernels.fetch(kernels.SERIES[0]).release}""")
    assert f"{prefix}/written" in recording.result.stdout
    assert f"'{prefix}/share/lket/tapset'" in recording.result.stdout
    assert (prefix / "share/lket/tapset/workarounds/faults.txt").exists()


@pytest.mark.extended
def test_a_package_from_the_tarball(bpf_here, tmp_path):
    shell(f"""{SOURCE}/configure -q; make -s dist; mkdir unpacked; tar -C unpacked -xf lket-*.gz
        mkdir unpacked/build; cd unpacked/build; ../lket-*/configure -q; CFLAGS=-O0 make -s deb
        dpkg -x lket_*.deb ../../root; dpkg -f lket_*.deb Depends | grep -q libsqlite3
        rm -rf ../../unpacked""", tmp_path)
    assert_does_the_main_job(bpf_here, tmp_path / "root/usr")
    for name in ("usr/include/lket.h", "lib/systemd/system/lket-flight.service",
                 "usr/share/bash-completion/completions/lket-b2a", "usr/share/man/man1/lket.1.gz"):
        assert (tmp_path / "root" / name).exists()


@pytest.mark.extended
def test_from_a_git_url(bpf_here, tmp_path):
    if not (SOURCE / ".git").exists():
        pytest.skip("this is not a git checkout")
    shell(f"""git -c safe.directory='*' clone -q file://{SOURCE} clone; cd clone; autoreconf -i
        ./configure -q CFLAGS=-O0 --prefix={tmp_path}/usr; make -s -j2 install""", tmp_path)
    shutil.rmtree(tmp_path / "clone")
    assert_does_the_main_job(bpf_here, tmp_path / "usr")


@pytest.mark.extended
def test_the_converter_alone(tmp_path):
    shell(f"""{SOURCE}/configure -q --disable-recorders CLANG=false CFLAGS=-O0 --prefix=$PWD/usr
        make -s -j2 install; usr/bin/lket-b2a {SOURCE}/tests/fixtures/2.0-bpf.lket""", tmp_path)
    assert [path.name for path in (tmp_path / "usr/bin").iterdir()] == ["lket-b2a"]


@pytest.mark.parametrize("line, offered", [
    ("lket rec", "record"), ("lket record --trig", "--trigger-slower"),
    ("lket record -e block,tskdispatch.w", "block,tskdispatch.wakeup"),
    ("lket-b2a -F fl", "flamegraph"), ("lket-b2a --que", "--query")])
def test_completion(line, offered):
    words = line.split()
    assert shell(f"""PATH=$PWD/bin:$PATH; . {SOURCE}/runtime/packaging/completion.bash
        COMP_WORDS=({line}) COMP_CWORD={len(words) - 1}
        _{words[0].replace('-', '_')} {words[0]} {words[-1]} {words[-2]}; echo "${{COMPREPLY[@]}}"
        """, BUILD) == offered + "\n"


def test_the_units_options_are_valid():
    unit = (SOURCE / "docs/examples/lket-flight.service").read_text().replace("\\\n", "")
    command = unit.split("ExecStart=lket")[1].split("\n")[0].split()
    refusal = subprocess.run([LKET, *command, "--syscall", "none-such"], capture_output=True)
    assert b'no syscall "none-such"' in refusal.stderr
