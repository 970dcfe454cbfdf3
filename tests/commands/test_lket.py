"""lket stap, env, list and doctor, against a SystemTap and kernel headers that the tests make."""

import os
import signal
import subprocess
import sys

import pytest

from support.paths import LKET, SOURCE

BROKEN = 'typedef typeof(&task_work_cancel) fn;\nlookup("task_work_cancel");\n'


@pytest.fixture
def machine(tmp_path):
    files = {
        "usr/bin/stap": '#!/bin/sh\necho "runtime=$SYSTEMTAP_RUNTIME"\n'
                        'printf "[%s]" "$@"; exit 3\n',
        "usr/share/systemtap/runtime/runtime.h": "",
        "usr/share/systemtap/runtime/linux/deep.c": "deep",
        "usr/share/systemtap/runtime/stp_task_work.c": BROKEN,
        "new/Makefile": f"include {tmp_path}/common/Makefile\n",
        "common/include/linux/sched.h": "",
        "common/include/linux/task_work.h": "task_work_cancel_func",
        "old/Makefile": "",
        "old/include/linux/sched.h": "",
        "old/include/linux/task_work.h": "task_work_cancel",
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / "usr/bin/stap").chmod(0o755)
    return tmp_path


def lket(machine, *arguments, path="usr/bin"):
    return subprocess.run([LKET, *arguments], capture_output=True, text=True,
                          env={"PATH": str(machine / path), "HOME": str(machine / "it's home")})


def test_stap_gets_the_tapset_and_a_patched_copy(machine):
    result = lket(machine, "stap", "-c", "ls -r x", f"-vr{machine}/new", "my script.stp")
    (copy,) = (machine / "it's home/.cache/lket").iterdir()
    assert result.returncode == 3
    assert result.stdout == (f"runtime={copy}\n[-I][{SOURCE}/tapset][-c][ls -r x]"
                             f"[-vr{machine}/new][my script.stp]")
    assert (copy / "stp_task_work.c").read_text() == BROKEN.replace("cancel", "cancel_func")
    assert (copy / "linux/deep.c").read_text() == "deep"
    assert (machine / "usr/share/systemtap/runtime/stp_task_work.c").read_text() == BROKEN

    exports = lket(machine, "env", "-r", machine / "new").stdout
    assert subprocess.run(["sh", "-c", exports + 'echo "$SYSTEMTAP_RUNTIME"'], text=True,
                          capture_output=True).stdout == f"{copy}\n"


def test_rotation_gets_a_file_for_each_cpu(machine):
    assert lket(machine, "stap", "-S", "1,2", "my.stp").stdout.endswith("[-b][-S][1,2][my.stp]")


def test_nohup_shelters_stap_from_a_hangup(machine):
    """Like the real one, this stap ends on SIGHUP although it is ignored."""
    (machine / "usr/bin/stap").write_text(f"""#!{sys.executable}\nimport signal
signal.pthread_sigmask(signal.SIG_BLOCK, [1, 15]); print(flush=True); exit(signal.sigwait([1, 15]))
""")
    with subprocess.Popen(["/usr/bin/nohup", LKET, "stap", "my.stp"], stdout=subprocess.PIPE,
                          env={"PATH": str(machine / "usr/bin"), "HOME": str(machine)},
                          start_new_session=True) as process:
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGHUP)
        process.terminate()
        assert process.wait() == signal.SIGTERM


def test_nothing_is_patched_where_there_is_no_fault(machine):
    assert "SYSTEMTAP_RUNTIME" not in lket(machine, "env", "-r", machine / "old").stdout
    (machine / "usr/share/systemtap/runtime/stp_task_work.c").write_text(
        BROKEN.replace("cancel", "cancel_func"))
    assert lket(machine, "stap", "-r", machine / "new").stdout.startswith("runtime=\n")
    assert not (machine / "it's home").exists()


def test_doctor_names_each_cure(machine):
    result = lket(machine, "doctor", "-r", "9.9-none", path="nowhere")
    assert result.returncode == 1
    for cure in ("apt-get install systemtap", "apt-get install gcc",
                 "apt-get install linux-headers-9.9-none"):
        assert cure in result.stdout
    broken = lket(machine, "doctor", "-r", machine / "new").stdout
    assert "lket stap" in broken.split("task_work")[1]
    assert "stap is not installed" in lket(machine, "stap", path="nowhere").stderr


def test_list_and_misspellings(machine):
    listed = lket(machine, "list", "netdev").stdout
    assert "netdev.transmit" in listed and "length protocol" in listed and "syscall" not in listed
    for arguments, suggestion in ((["list", "scis"], "scsi"), (["docter"], "doctor")):
        result = lket(machine, *arguments)
        assert result.returncode == 2 and f"did you mean {suggestion}?" in result.stderr


def test_doctor_names_the_faults_of_staprun(machine):
    for version, faults in (("4.8", 0), ("5.1", 3), ("5.10", 0)):
        (machine / "usr/bin/stap").write_text(
            f"#!/bin/sh\necho 'Systemtap translator/driver (version {version}/0.192, Debian)'")
        assert lket(machine, "doctor", "-r", machine / "old").stdout.count("note staprun") == faults


def test_env_fails_when_it_cannot_do_its_job(machine):
    for release, path, cause in (("9.9-none", "usr/bin", "no headers for kernel 9.9-none"),
                                 (machine / "old", "nowhere", "stap is not installed")):
        result = lket(machine, "env", "-r", release, path=path)
        assert (result.returncode, result.stdout) == (1, "false\n") and cause in result.stderr
    (machine / "usr/share/systemtap/runtime/runtime.h").unlink()
    assert "runtime is not where stap looks" in lket(machine, "env", "-r", machine / "old").stderr


def test_stap_points_to_the_printed_text(machine):
    assert "lket-b2a -F printed out\n" in lket(machine, "stap", "-o", "out", "my.stp").stderr
    assert "printed" not in lket(machine, "stap", "my.stp").stderr


def test_the_names_of_2007_in_a_list_of_events(machine):
    listed = lket(machine, "list", "aio.entry").stdout
    assert "syscall.entry" in listed and "async.submit" in listed and "syscall.return" not in listed
    for name, message in (("nfs.fop", "in today's kernels; the nearest is iosyscall"),
                          ("iosyscall.raed", "did you mean iosyscall.read?")):
        result = lket(machine, "record", "-e", name, "--", "true")
        assert result.returncode == 2 and message in result.stderr
