"""The help, the manual pages and the guides agree with each other, and with the programs."""

import re
import shlex
import subprocess
import sys

import pytest

from support.paths import B2A, BUILD, EXAMPLES, FIXTURES, LKET, SOURCE

DOCS = SOURCE / "docs"
GUIDES = [SOURCE / "README.md", *sorted(DOCS.glob("*.md"))]


def test_the_reference_of_the_commands_is_fresh():
    subprocess.run([sys.executable, "-B", SOURCE / "runtime/packaging/manual.py", LKET.parent,
                    "--check"], check=True)


@pytest.mark.parametrize("command, source", [
    ("record", "runtime/cli/recording/options.c"), ("why", "runtime/cli/recording/why.c"),
    ("top", "runtime/cli/recording/top.c"), ("lket-b2a", "lket-b2a/options.c")])
def test_the_reference_has_every_row_of_a_table_of_options(command, source):
    title = command if command == "lket-b2a" else f"lket {command}"
    page = f"{title.split()[0]}.1"
    rows = set(re.findall(r'{ "([a-z-]+)", [A-Z\']', (SOURCE / source).read_text()))
    section = (DOCS / "commands.md").read_text().split(f"## {title}\n")[1].split("\n## ")[0]
    assert len(rows) >= 3
    assert set(re.findall(r"(?m)^\| `(?:-., )?--([a-z-]+)", section)) - {"help"} == rows
    manual = (DOCS / "man" / page).read_text().replace("\\-", "-")
    assert rows <= set(re.findall(r"(?m)^\.TP\n.*--([a-z-]+)", manual))


def test_the_reference_has_every_format(b2a):
    table = (DOCS / "commands.md").read_text().split("| Formats |")[1].split("\n\n")[0]
    listed = re.findall(r"(?m)^\| `(\w+)", table)
    assert len(listed) > 10
    for name in listed:
        b2a.run("-F", name, status=2)
        assert "name a trace" in b2a.warnings


def links_in(guide):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", guide.read_text()):
        yield guide.parent / path if path else guide, anchor


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    root = tmp_path_factory.mktemp("installed")
    subprocess.run(["env", "-u", "MAKEFLAGS", "make", "-s", "-C", BUILD, "install-data",
                    f"DESTDIR={root}"], check=True, capture_output=True)
    (readme,) = root.rglob("README.md")
    return readme.parent


@pytest.mark.parametrize("guide", GUIDES, ids=lambda path: path.name)
def test_every_link_leads_somewhere_once_installed(installed, guide):
    for target, anchor in links_in(installed / guide.relative_to(SOURCE)):
        assert target.exists(), target
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"(?m)^#+ (.*)", target.read_text())], (target, anchor)


def test_every_page_and_example_is_linked():
    linked = {target for guide in GUIDES for target, _ in links_in(guide)}
    assert {*GUIDES[1:], *EXAMPLES.iterdir()} - linked == set()


@pytest.mark.parametrize("guide, folder, count", [("why.md", "release-2.1", 3),
                                                  ("requests.md", "demo", 1),
                                                  ("stacks.md", "demo", 1),
                                                  ("monitoring.md", "incidents", 1)])
def test_the_guides_quote_todays_reports(guide, folder, count):
    quotes = re.findall(r"(?m)^\$ lket-b2a (.*)\n((?:.*\n)+?)```", (DOCS / guide).read_text())
    quotes = [quote for quote in quotes if (FIXTURES / folder / quote[0].split()[-1]).exists()]
    assert len(quotes) == count
    for arguments, quote in quotes:
        shown = subprocess.run([B2A, *shlex.split(arguments)], cwd=FIXTURES / folder, text=True,
                               stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env={"TZ": "UTC"})
        assert [part for part in quote.split("...\n") if part not in shown.stdout] == []


def test_the_readme_quotes_todays_report(b2a):
    quote = re.search(r"(?s)\$ sudo lket why .*?\n(.*?)\.\.\.\n```", GUIDES[0].read_text())[1]
    assert b2a.run("-F", "why", "--comm", "victim",
                   FIXTURES / "incidents/ext4.lket.zst").startswith(quote)
