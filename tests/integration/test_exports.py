"""One real trace, through every outside reader."""

from support import devices, servers, viewers
from support.paths import SOURCE, WORKLOAD

ODD_NAME = r"""name=$(printf 'o\047d"d\\\n\377;--')"""


def test_every_reader_sees_the_same(tapset, start_server):
    recording = tapset.record(
        "bash job", module=tapset.module(SOURCE / "tests/kernel/script-api.stp"),
        before=devices.scsi_disk() + f"""cat > job <<'END'
{ODD_NAME}
cp {WORKLOAD} "$name"; "./$name" storm 8 1
dd if=disk of="$name" iflag=direct bs=4k count=8
END""")
    database, b2a = recording.whole, recording.converter
    assert database.rows('SELECT count, "select", comm FROM my_event')[0] == \
        (str(2**64 - 1), "first", "o'd\"d\\\n\\xff;--")
    assert database.one("SELECT count(*) FROM block_requests WHERE comm = 'dd'") == 8
    for kind in (servers.MariaDB, servers.Postgres, servers.ClickHouse):
        server = start_server(kind)
        server.run(b2a.run("-F", server.format, *recording.files))
        servers.assert_same_rows(server, database)
    b2a.run("-o", "real.ctf", *recording.files)
    viewers.check_ctf(b2a.folder / "real.ctf", b2a.events(*recording.files))
    assert "my.event" in {item.name for item in viewers.Perfetto(b2a, *recording.files).instants}
