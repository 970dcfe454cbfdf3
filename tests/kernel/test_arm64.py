"""That arm64 works at all. `make other-kernels` runs the whole suite there."""

import pytest

from support import devices
from support.paths import B2A, FIXTURES
from support.recorders import Bpf, workload


@pytest.mark.extended
def test_reads_and_faults_on_nvme(boot):
    recording = Bpf(boot("arm64")).record(
        f"sh -c '{workload('watched-reads', 'disk', 20)}; {workload('touch-mapped', 'disk', 3)}'",
        before=devices.nvme("plain"), events="default")
    database = recording.whole
    assert "refuse" not in recording.result.stderr.replace("scsi.refused", "")
    assert database.one("SELECT machine FROM traces") == "aarch64"
    faults_slept, reads_slept = recording.told["slept"], recording.told["reads_slept"]
    assert faults_slept and reads_slept
    assert database.rows("""SELECT name, count(*),
            sum(id IN (SELECT operation_id FROM causes WHERE cause = 'device')) FROM operations
        WHERE comm = 'workload' AND path LIKE '/dev/nvme%' AND name IN ('major fault', 'pread64')
        GROUP BY 1 ORDER BY 1""") == \
        [("major fault", 3, faults_slept), ("pread64", 20, reads_slept)]
    assert database.column("SELECT DISTINCT context FROM ioscheduler_elv_completed_request "
                           "WHERE tid = 0") == ["hardirq"]


@pytest.mark.not_in("rt")
def test_the_converter_agrees_with_this_machines(quick_bpf):
    for trace in FIXTURES.glob("*.lket"):
        there = quick_bpf.machine.run(f"{B2A} {trace}").stdout
        assert there == quick_bpf.capture(":").converter.run(trace)
