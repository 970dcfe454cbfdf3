"""What a body can do, and the names of 2007."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from incidents.waits import nfs
from support import devices
from support.paths import LKET, SOURCE
from support.recorders import compile_plainly, contend_for, workload

sys.path.append(str(SOURCE / "runtime/format/catalog"))

import bodies  # noqa: E402
import catalog  # noqa: E402
import original  # noqa: E402

OF_2007 = SOURCE / "tests/kernel/of-2007.stp"
EVENTS = [event for event in catalog.load().recorded() if event.name != "process.snapshot"]
VARIABLES = {variable.name for variable in bodies.variables()}
TEXT_VARIABLES = {"name", "argstr", "retstr", "filename", "elevator_name", "dev_name"}
AIO = ("fio --name=job --filename=disk --direct=1 --rw=read --thread --ioengine=libaio "
       "--io_size=12k --output=/dev/null")
OVER_NFS = devices.ext4() + "head -c 65536 /dev/zero > mnt/cold" + nfs()


def stap(tapset, *arguments, **options):
    return subprocess.run([LKET, "stap", "-r", tapset.machine.kernel.release, *arguments],
                          capture_output=True, text=True, **options)


def tapset_code():
    """Without its C, comments and strings."""
    text = "".join(path.read_text() for path in sorted((SOURCE / "tapset").glob("*.stp*")))
    return re.sub(r'(?s)%\{.*?%\}|//[^\n]*|"(\\.|[^"\\])*"', " ", text)


def test_every_name_in_the_tapset_is_documented_or_reserved():
    manual = "".join((SOURCE / "docs" / name).read_text()
                     for name in ("tapset.md", "events.md"))
    code = tapset_code()
    names = set(re.findall(r"\b(?:function|global|@define) (\w+)", code) +
                re.findall(r"(?m)(?:^\s*|[{;)] +)(\w+) *(?:[-+.]?=|<<<|\+\+)(?!=)", code))
    assert {"__lket_problem", "lket_discard", "name", "GROUP_SCSI"} <= names
    assert {name for name in names if not re.match("__lket_|GROUP_REGEVT|HOOKID_REG", name) and
            not re.search(rf"`{name}[`(]", manual)} == set()


def with_all_names_and_fields():
    """Takes every word of the tapset for a global, and adds each field again as its text."""
    reserved = r"__lket|lket_|GROUP_|HOOKID_|(probe|function|global|if|else|next|return" \
        r"|long|string|try|catch|sprintf)$"
    words = sorted({word for word in re.findall(r"(?<![\w$@])[a-z_]\w*", tapset_code())
                    if not re.match(reserved, word)} | {"problem"})
    values = {word: 7 if word in VARIABLES - TEXT_VARIABLES else '"mine"' for word in words}
    registrations = ""
    for event in EVENTS:
        names = [field.name for field in event.fields if field.type != "PRESENT"]
        registrations += f"""
            my_fields["{event.name}"] = "{' '.join(names)}"
            register_user_event({event.group}, {event.hook}, "{':'.join(['STRING'] * len(names))}",
                                "{':'.join(f'as_{name}' for name in names)}")"""
    return f"""
        global my_fields, my_changed, {', '.join(f'{word} = {values[word]}' for word in words)}
        function tick() {{ my_changed .= "tick " }}
        function add_texts() {{
            for (my_field = tokenize(my_fields[lket_event()], " "); my_field != "";
                 my_field = tokenize("", " "))
                printf("%0s", lket_text(my_field))
        }}
        probe register_event {{ {registrations} }}
        probe addevent.* {{ add_texts() }}
        probe never {{ tick() }}
        probe end {{
            {' '.join(f'if ({word} != {values[word]}) my_changed .= "{word} ";' for word in words)}
            printf("of {len(words)}, changed: [%s]", my_changed)
        }}"""


@pytest.mark.integration
def test_every_body_runs_and_reads_what_the_converter_shows(tapset):
    script = tapset.machine.share / "all-fields.stp"
    script.write_text(with_all_names_and_fields())
    module = compile_plainly(tapset.machine.kernel.release, script, "-w", "-DMAXTRYLOCK=1000000")
    group = "/sys/fs/cgroup/scripted"
    job = f"""echo $$ > {group}/cgroup.procs; dd if=nfs/cold of=nfs/copy bs=4K conv=fsync
        {workload('udp')}; {workload('signals')}; cat /absent; {AIO}
        dmsetup suspend volume; dmsetup resume --noudevsync volume
        {contend_for('data', 0.3)}"""
    recording = tapset.record("sh job", module=module, before=devices.scsi_disk() +
                              devices.mapped("volume", "0 131072 linear $below 0") + OVER_NFS + f"""
        echo +io +cpu > /sys/fs/cgroup/cgroup.subtree_control; mkdir {group}; later rmdir {group}
        echo "$(cat /sys/block/$disk/dev) riops=1000" > {group}/io.max
        echo 80000 > {group}/cpu.max; cat > job <<'END'\n{job}\nEND""")
    converter = recording.converter
    assert re.fullmatch(r"of \d{3}, changed: \[\]",
                        converter.run("-F", "printed", *recording.files))
    assert "registered" not in converter.warnings
    seen, wrong = set(), {}
    lines = converter.run(*recording.files).splitlines()
    for event, line in zip(converter.events(*recording.files), lines, strict=True):
        seen.add(event["event"])
        for name, text in event["fields"].items():
            own = event["fields"].get(name[3:])
            if name.startswith("as_") and text != str("" if own is None else own) and \
                    f" {name[3:]}={text} " not in line:
                wrong[event["event"], name] = line
    assert wrong == {}
    assert seen >= {"pagefault_end", "block.throttle", "block.member", "block.suspend",
                    "block.resume", "async.submit", "async.complete", "lock.wait", "quota.throttle",
                    "interrupt.time", "nfs.read", "nfs.write", "nfsd.read", "nfsd.write",
                    "scsi.iodone", "journal.end", "netdev.receive", "tskdispatch.wakeup"}


def test_the_reference_lists_the_arguments_that_stap_has(tapset):
    """A body that uses all of them builds. stap keeps them from what it can drop."""
    script = "".join(f"probe addevent.{event.name} {{ print({', '.join(arguments)}) }}"
                     for event in EVENTS if (arguments := bodies.arguments_of(event)))
    result = stap(tapset, "-p2", "-e", script)
    assert result.returncode == 0, result.stderr


def probes(tapset, script, *options):
    result = stap(tapset, "-p2", *options, "-e", script)
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_a_script_pays_only_for_what_it_uses(tapset):
    plain = probes(tapset, "probe addevent.* {}")
    assert re.findall(r"(?m)^(lket_(?:field|text|has)|__lket_\w+:string)", plain) == []
    assert re.findall(r"(?m)^(lket_(?:field|text|has)|__lket_\w+:string)",
                      probes(tapset, "probe addevent.syscall { print(name) }")) == \
        ["__lket_plain_text:string"]
    assert "lket_original" not in plain
    assert "lket_original" not in probes(tapset, "probe addevent.signal.*, addevent.signal {}")


def test_every_alias_of_2007_is_found(tapset):
    names = [name for name, halves in original.aliases().items()
             if any(half.event for half in halves)
             and not re.fullmatch(r"(process|ioscheduler)\.(entry|return)", name)]
    found = probes(tapset, "".join(f"probe addevent.{name} {{}}" for name in names))
    assert len(names) > 200
    assert [name for name in names if f"<- addevent.{name} */" not in found] == []


def test_a_group_of_2007_warns_as_its_leaves_do(tapset):
    warning = "nfs.proc.open, nfs.proc.release: only NFS 4 tells"
    # Only with -v does stap print the bodies of the probes.
    assert warning in probes(tapset, "probe addevent.nfs.proc {}", "-v")
    assert "only NFS 4" not in probes(tapset, "probe addevent.nfs.proc.read {}", "-v")


@pytest.mark.parametrize("script, complaint", [
    ("""global length function filter_by_pid() { return 4711 }
        probe addevent.netdev { length = $skb->len + protocol + filter_by_pid() }
        probe addevent.async { print(@choose_defined($req, 0)) }
        probe addevent.block.queue, addevent.block.throttle { print(@choose_defined($bio, 0)) }
        probe addevent.block.absorb, addevent.block.member { print(@choose_defined($rq, 0)) }
        probe addevent.pagefault, addevent.pagefault_end { print(@choose_defined($address, 0)) }""",
     None),
    ("global name[9] probe addevent.syscall { name[1] = 1 }", "rename yours"),
    ("probe addevent.async { print($req) }", "$req"),
    ("probe addevent.syscall {} probe begin { set_timing_method(1) }", "set_timing_method"),
    ("probe addevent.nfs.fop.mmap {}", "addevent.nfs.fop.mmap"),
], ids=["upgraded", "global", "argument", "function", "alias"])
def test_lket_stap_and_plain_stap_take_the_same_scripts(tapset, script, complaint):
    release = tapset.machine.kernel.release
    wrapped = stap(tapset, "-p2", "-e", script)
    command = f'eval "$("$0" env -r {release})" && stap -I tapset -r {release} -p2 -e "$1"'
    plain = subprocess.run(["bash", "-c", command, LKET, script], cwd=SOURCE, capture_output=True,
                           text=True)
    for result in (wrapped, plain):
        assert result.returncode == bool(complaint), result.stderr
        assert complaint in result.stderr if complaint else "protocol:long" in result.stdout


@pytest.mark.extended
def test_the_variables_of_2007(tapset):
    job = f"""echo hi > out; cat /absent; kill -0 $$; dd if=disk of=/dev/null bs=8K count=1 \\
        iflag=direct; {workload('udp')}; sleep 0.1"""
    recording = tapset.record("sh job", devices.scsi_disk(scheduler="mq-deadline") +
                              f"cat > job <<'END'\n{job}\nEND", module=tapset.module(OF_2007))
    database = recording.whole

    # A body runs a moment after its event, so the two have the same order only within a thread.
    def said(event):
        return database.column('SELECT "values" FROM said WHERE "of" = ? ORDER BY tid, ts', event)

    def recorded(table, *columns):
        return [" ".join(map(str, row)) for row in
                database.rows(f"SELECT {', '.join(columns)} FROM {table} ORDER BY tid, ts")]

    shell = database.one("SELECT pid FROM syscall_entry WHERE name = 'kill'")
    assert {'openat(AT_FDCWD, "out", O_WRONLY|O_CREAT|O_TRUNC, 0666)', 'write(1, "hi\\n", 3)',
            f"kill({shell}, 0)"} <= set(said("syscall.entry"))
    assert {"openat = -2 (ENOENT)", "write = 3"} <= set(said("syscall.return"))
    assert said("process.execve") == recorded("process_execve WHERE path NOT NULL", "path")
    assert said("process.fork") == recorded("process_fork", "child_pid")
    assert said("ioscheduler.elv_next_request") == ["mq-deadline 8 0"]
    assert said("scsi.iodispatching") == [f"{database.one('SELECT host FROM scsi_iodispatching')} "
                                          "0 0 0 2 2 8192"]
    assert said("scsi.iocompleted") == ["8 0 8192"]
    assert said("netdev.transmit") == recorded("netdev_transmit", "'lo'", "length", "8",
                                               "buffer_size") != []
    assert said("pagefault") == recorded("pagefault", "address", "write")
    assert sorted(line.rpartition(" ")[0] for line in said("tskdispatch.ctxswitch")) == \
        sorted(recorded("tskdispatch_ctxswitch", "prev_pid", "next_pid"))
    dead = {line.split()[0] for line in said("tskdispatch.ctxswitch") if line.endswith(" 128")}
    assert set(said("process.fork")) <= dead
    assert re.fullmatch(r".*;scsi_io_completion_\[k\];scsi_end_request_\[k\];"
                        r"blk_update_request_\[k\] 1\n",
                        recording.converter.run("-F", "folded", "-e", "iosched*", *recording.files))
    assert database.one("SELECT count(*) FROM tskdispatch_ctxswitch WHERE comm = 'sleep' AND "
                        "prev_state = 'sleeping' AND (left_in LIKE 'clock_nanosleep%' OR "
                        "left_in LIKE '%syscall_cancel%' OR left_in LIKE 'libc.so%')") == 1


@pytest.mark.integration
def test_the_aliases_of_2007(recorder):
    job = (f"flock out true; {AIO}; dd if=nfs/cold of=/dev/null bs=4K count=2 iflag=direct; "
           "test -e nfs/absent; kill -0 $$")
    chosen = {"module": recorder.module(OF_2007)} if recorder.name == "tapset" else {
        "events": "iosyscall.open,addevent.iosyscall.write,iosyscall.flock,aio,signal.syskill,"
                  "nfs.proc.lookup,nfsd.proc.compound,nfsd.read.entry,process.exit.entry"}
    database = recorder.record("sh job", devices.null_disk("memory_backed=1") + OVER_NFS +
                               f"echo '{job}' > job", **chosen).whole
    assert set(database.column("SELECT replace(name, '_pget', '_get') FROM syscall_entry")) == \
        {"openat", "write", "flock", "kill", "io_setup", "io_submit", "io_getevents", "io_destroy"}
    assert database.rows("SELECT ret, dur > 0 FROM syscalls WHERE name = 'io_submit'") == \
        [(1, 1)] * 3
    assert database.one("SELECT count(*) FROM async_submit WHERE interface = 'aio'") == 3
    assert database.one("SELECT count(*) FROM nfsd_read") == 2
    assert database.one("SELECT count(*) FROM process_exit WHERE comm = 'flock'") == 1
    assert database.rows("SELECT proc, count(*) FROM sunrpc_begin") == [("LOOKUP", 1)]
    assert database.one("SELECT count(*) FROM sunrpc_end") == 1
    assert database.column("SELECT DISTINCT proc FROM sunrpc_serve") == ["COMPOUND"]


@pytest.mark.parametrize("mistake, message", enumerate([
    "process.snapshot has no alias",
    'lket_field("fd"): no event is open',
    "lket_discard(): no event is open",
    "lket_kernel_stack(): no event is open",
    'lket_field("sise"): syscall.entry has no such field; did you mean "size"?',
    'lket_field("path"): that is text; use lket_text()',
    "process_snapshot(): every trace begins with a snapshot",
], start=1))
@pytest.mark.integration
def test_a_mistake_stops_the_script(tapset, mistake, message):
    result = tapset.capture(f"staprun -o trace -c 'cat /dev/null' {tapset.module(OF_2007)} "
                            f"mistake={mistake}", check=False).result
    assert result.returncode == 1 and message in result.stderr


@pytest.mark.extended
def test_a_first_compile_with_the_doctors_advice_for_kprobes(tapset, tmp_path, request):
    """The kernel's build folder is a copy of links, so that the real one stays as it is."""
    build, real = tmp_path / "build", Path(f"/lib/modules/{tapset.machine.kernel.release}")
    build.mkdir()
    (tmp_path / "source").symlink_to(real / "source")
    for entry in (real / "build").iterdir():
        (build / entry.name).symlink_to(entry)

    def doctor():
        return subprocess.run([LKET, "doctor", "-r", build], capture_output=True, text=True).stdout

    command, path = re.search(r"runs: (.*) \| sudo install .* (\S+)", doctor()).groups()
    subprocess.run(["install", "-Dm644", "/dev/stdin", path], check=True, text=True,
                   input=tapset.machine.run(command).stdout)
    request.addfinalizer(Path(path).unlink)
    assert "ok   stap has the names of the kernel's functions" in doctor()
    result = subprocess.run([LKET, "stap", "-r", build, "-p4", "-e", """
        probe register_event { lket_define("flush", "KERNEL_STACK", "from") }
        probe kprobe.function("ksys_sync") { lket_emit("flush"); lket_kernel_stack() }"""],
                            capture_output=True, text=True,
                            env=os.environ | {"SYSTEMTAP_DIR": str(tmp_path / "cache")})
    assert result.returncode == 0, result.stderr
    assert re.search(r"(?s)lket: learning.*lket: 80 of \d+ tracepoint.*compiling", result.stderr)
    recording = tapset.capture(f"staprun -o trace -c sync {result.stdout}")
    assert re.fullmatch(r"sync;entry_SYSCALL_64\w*_\[k\];do_syscall_64_\[k\];.*ksys_sync_\[k\] 1\n",
                        recording.converter.run("-F", "folded", *recording.files))
