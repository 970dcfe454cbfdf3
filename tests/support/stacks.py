"""Records programs that wait in known places, and reads their stacks from the report."""

from .applications import APPLICATIONS, build

IS_BLOCKED = 'until grep -q -- "-> FLOCK.* $! " /proc/locks; do sleep 0.05; done'


def waiter(recorder, *flags):
    return build(recorder.machine, "waiter.c", "-O2", "-g", "-fomit-frame-pointer", *flags)


def line_of(comment, source="waiter.c"):
    lines = (APPLICATIONS / source).read_text().split("\n")
    (number,) = [n for n, line in enumerate(lines, start=1)
                 if f"/* {comment} */" in line or f"# {comment}" in line]
    return f"{APPLICATIONS}/{source}:{number}"


def record_waits(recorder, *commands, options=""):
    """Each waits for ./lock, and is gone as soon as it has it."""
    job = "".join(f"exec 9> lock; flock 9; {command} 9>&- & {IS_BLOCKED}; sleep 0.1; flock -u 9; "
                  "wait\n" for command in commands)
    return recorder.record("bash job", f"cat > job <<'END'\n{job}END", events="default",
                           options=f"--stacks {options}")


def report_of(recorder, recording, *options):
    return recording.converter.report("--symbols", recorder.machine.root, *options,
                                      *recording.files)


def waits_for_the_lock(recorder, recording):
    """In the order of time. The job's own flock may be slow too, if it loses its CPU."""
    return sorted((row for row in report_of(recorder, recording)["slowest"]
                   if row["name"] == "flock" and row["dur"] > 5e7 and row["comm"] != "flock"),
                  key=lambda row: row["ts"])


def steps_of(report, comm):
    """Those of its tasks on the critical path, from the longest row on."""
    return [step for row in report["critical_path"] for step in [*row["via"], row]
            if step["comm"] == comm]


def frames_of(step):
    return list(zip(step["stack"], step["stack_lines"], strict=True))
