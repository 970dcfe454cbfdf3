"""lket top, in a real terminal and without one."""

import re

import pytest

from incidents.stage import CGROUPS, cgroup, inside
from support.devices import CLEAN_UP, mapped, slow_disk
from support.paths import LKET
from support.recorders import ATTACHED, workload
from support.terminal import TERMINAL


def screens_of(recording):
    return recording.result.stdout.split("\n=====\n")


@pytest.mark.not_in("arm64")
@pytest.mark.extended("6.1]")
def test_a_hang_shows_and_is_cleared(every_bpf):
    recording = every_bpf.capture(
        slow_disk(1) + mapped("vg-data", "0 100000 linear $below 0") + cgroup("db.service") +
        TERMINAL + f"""
        ln -s {workload()} victim; before={ATTACHED}
        tmux send-keys '{LKET} top; echo status $?; stty -a | grep -o -- .icanon' Enter
        await '0 stuck'
        dmsetup suspend --noudevsync vg-data; later dmsetup resume --noudevsync vg-data
        {inside('db.service', './victim reads disk 1 4096')} > /dev/null &
        await STUCK; screen; echo =====; screen -e; echo =====
        tmux send-keys c; await 'CONTAINER'; await ' db.service  '; screen; echo =====
        tmux resize-window -x 50 -y 20; await '^  *.*dmsetup.[0-9]*.$'; screen; echo =====
        dmsetup resume --noudevsync vg-data; wait $!
        await_no STUCK; screen; echo =====
        tmux send-keys q; await '^.icanon'; screen
        [ {ATTACHED} = $before ] && [ -d {CGROUPS}/db.service ]""")
    hung, coloured, by_container, narrow, cleared, after = screens_of(recording)
    status, stuck, reason = hung.split("\n")[:3]
    assert status.endswith("1 stuck")
    assert re.fullmatch(r"STUCK +\S+s  pread64 of /dev/dm-\d by victim\[\d+\]", stuck)
    assert re.search(r"the device vg-data, suspended by dmsetup\[\d+\]", reason)
    assert re.search(r"\x1b\[[\d;]*31m", coloured)
    assert re.search(r"\d+% +\S+s  db.service +\d+% lock", by_container)
    assert "STUCK" in narrow and "0 stuck" in cleared
    assert "status 0\n icanon" in after and "STUCK" not in after


@pytest.mark.not_in("arm64")
@pytest.mark.parametrize("end", ["tmux send-keys C-c", "pkill -TERM -P $shell"], ids=["^C", "TERM"])
def test_the_terminal_is_given_back(quick_bpf, end):
    recording = quick_bpf.capture(TERMINAL + f"""
        sleep 1000 & later kill $!; shell=$(tmux display -p '#{{pane_pid}}')
        tmux send-keys "NO_COLOR=1 {LKET} top -p $! --interval 200ms" Enter; await '0 stuck'
        tmux send-keys p; await PAUSED; {end}; await_no 'q quit'
        while pgrep -P $shell > /dev/null; do sleep 0.1; done
        tmux send-keys 'echo status $?; stty -a | grep -o -- .icanon' Enter; await '^.icanon'
        screen""")
    assert "status 0\n icanon" in recording.result.stdout


def test_without_a_terminal_it_prints_blocks_and_keeps_metrics(any_bpf):
    recording = any_bpf.capture(f"""
        cat > job <<'END'
        exec 9> lock; flock 9; flock lock true 9>&- &
        until grep -q 'stuck_operations 1' trace.prom; do sleep 0.1; done; flock -u 9; wait
        until grep -q 'stuck_operations 0' trace.prom; do sleep 0.1; done
END
        {LKET} top --interval 300ms --metrics trace.prom -- bash job""")
    blocks = recording.result.stdout.split("\n\n")[:-1]
    stuck = ["STUCK" in block for block in blocks]
    assert True in stuck and not stuck[0] and not stuck[-1]
    assert re.search(r"STUCK.*flock of /.*/lock by flock", blocks[stuck.index(True)])
    metrics = recording.files[0].read_text()
    assert float(re.search(r'wait_seconds_total{cause="lock"} (.*)', metrics)[1]) >= 0.5


def test_a_reader_that_leaves_ends_it(quick_bpf):
    recording = quick_bpf.capture(f"""sleep 1000 & trap "kill $!" EXIT
        set -o pipefail; {LKET} top -p $! --interval 100ms | head -1""")
    assert "0 stuck" in recording.result.stdout and "cannot write" not in recording.result.stderr


def test_a_reader_that_stalls_does_not_outlast_a_signal(quick_bpf):
    quick_bpf.capture(f"""{CLEAN_UP}
        sleep 1000 & later kill $!; target=$!
        mkfifo full; exec 8<> full; dd if=/dev/zero of=full oflag=nonblock 2> /dev/null || true
        {LKET} top -p $target --interval 100ms > full &
        until grep -qs pipe_write /proc/$(pgrep -P $!)/{{,task/*/}}wchan; do sleep 0.1; done
        kill $!; wait $!""")
