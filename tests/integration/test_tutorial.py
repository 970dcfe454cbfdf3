"""The tutorial's job and script give what it says, with each recorder."""

import re

from support.paths import SOURCE

TUTORIAL = (SOURCE / "docs/tutorial.md").read_text()


def file_named(name):
    return re.search(rf"(?s)cat > {name} <<'END'\n(.*?)END", TUTORIAL)[1]


def test_the_headline_names_the_lock_and_its_holder(first_recorder, tmp_path):
    options = {"events": "default"}
    if first_recorder.name == "tapset":
        (tmp_path / "myscript.stp").write_text(file_named("myscript.stp"))
        options = {"module": first_recorder.module(tmp_path / "myscript.stp")}
    # A slow machine must not pass for a slow job, so the lock is held for longer.
    job = file_named("job").replace("sleep 2", "sleep 6")
    recording = first_recorder.record("sh job", f"cat > job <<'END'\n{job}END", **options)
    assert re.match(r"sh took [\d.]+ s\. For [\d.]+ s \(\d+%\) it waited for flock, "
                    r"which waited for "
                    r"a lock on \S+/log, held by sleep\b.*, which was sleeping",
                    recording.converter.run("-F", "why", *recording.files))
    if first_recorder.name == "tapset":
        assert ("flock", "sh", 5) in recording.whole.rows(
            re.search(r"--query '(.* my_start .*)'", TUTORIAL)[1])
