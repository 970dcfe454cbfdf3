"""The help, the manual pages and the guides agree with each other, and with the programs."""

import re
import shlex
import subprocess

import pytest

from support.paths import B2A, FIXTURES, LKET, SOURCE

DOCS = SOURCE / "docs"
GUIDES = [SOURCE / "README.md", *sorted(DOCS.glob("*.md"))]
COMMANDS = {
    "record": ("runtime/record/options.c", "lket.1", "OPTIONS OF RECORD", "record.md"),
    "why": ("runtime/record/why.c", "lket.1", "OPTIONS OF WHY", "slow-io.md"),
    "top": ("runtime/record/top.c", "lket.1", "OPTIONS OF TOP", "top.md"),
    "lket-b2a": ("lket-b2a/options.c", "lket-b2a.1", "OPTIONS|FILTERS", "converter.md"),
}


def options_in(lines):
    return set(re.findall(r"(?<![\w-])(--[a-z][a-z-]*|-[A-Za-z]\b)", "\n".join(lines)))


def help_of(command):
    program = [B2A] if command == "lket-b2a" else [LKET, command]
    text = subprocess.run([*program, "--help"], capture_output=True, text=True, check=True).stdout
    return text.split("As for lket record")[0]


def manual(page):
    return (DOCS / "man" / page).read_text().replace("\\-", "-")


@pytest.mark.parametrize("command", COMMANDS)
def test_all_list_the_same_options(command):
    source, page, sections, guide = COMMANDS[command]
    accepted = {f"--{name}" for name in re.findall(r'{ "([a-z-]+)", \w+_argument',
                                                   (SOURCE / source).read_text())}
    in_help = options_in(re.findall(r"(?m)^ +(-\S*(?:,? \S*-\S*| [A-Z]+,?)*)", help_of(command)))
    assert {name for name in in_help if name[1] == "-"} == accepted - {"--help", "--version"}
    parts = re.findall(rf"(?ms)^\.SH (?:{sections}).*?(?=^\.SH)", manual(page))
    assert options_in(re.findall(r"(?m)^\.TP\n(.*)", "".join(parts))) == in_help
    assert options_in(re.findall(r"(?m)^\| (`-.*?) \|", (DOCS / guide).read_text())) == in_help


def test_all_list_the_same_formats():
    in_help = re.findall(r"(?m)^  (\w+)", help_of("lket-b2a").split("Formats:")[1].split("\n\n")[0])
    in_manual = re.findall(r"(?m)^\.BR (\w+)", manual("lket-b2a.1").split(".TP")[1])
    table = (DOCS / "converter.md").read_text().split("| format |")[1].split("\n\n")[0]
    in_guide = re.findall(r"`(\w+)`", " ".join(re.findall(r"(?m)^\|(.*?)\|", table)))
    assert len(in_help) > 10 and sorted(in_help) == sorted(in_manual) == sorted(in_guide)


@pytest.mark.parametrize("guide", GUIDES, ids=lambda path: path.name)
def test_every_link_leads_somewhere(guide):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", guide.read_text()):
        target = guide.parent / path if path else guide
        assert target.exists(), path
        assert not anchor or anchor in [
            re.sub(r"[^\w -]", "", title).lower().replace(" ", "-")
            for title in re.findall(r"(?m)^#+ (.*)", target.read_text())], (path, anchor)


@pytest.mark.parametrize("guide, folder, count", [("comparing.md", "release-2.1", 3),
                                                  ("top.md", "incidents", 1)])
def test_the_guides_quote_todays_reports(guide, folder, count):
    quotes = re.findall(r"(?m)^\$ lket-b2a (.*)\n((?:.*\n)+?)```", (DOCS / guide).read_text())
    assert len(quotes) == count
    for arguments, quote in quotes:
        shown = subprocess.run([B2A, *shlex.split(arguments)], cwd=FIXTURES / folder, text=True,
                               stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env={"TZ": "UTC"})
        assert [part for part in quote.split("...\n") if part not in shown.stdout] == []


def test_the_readme_quotes_todays_report(b2a):
    quote = re.search(r"(?s)\$ sudo lket why .*?\n(.*?)\.\.\.\n```", GUIDES[0].read_text())[1]
    assert b2a.run("-F", "why", "--comm", "victim",
                   FIXTURES / "incidents/ext4.lket.zst").startswith(quote)
