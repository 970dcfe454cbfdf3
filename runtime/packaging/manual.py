"""manual.py FOLDER [--check]: writes the reference of the commands from their own --help.

FOLDER has the built programs. With --check, this only lists what is stale.
"""

import re
import subprocess
import sys
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
NOTICE = "Generated from the programs' --help by `make generate`. Do not edit."

Items = list[tuple[str, str]]


@dataclass
class Help:
    command: str
    forms: list[str]
    about: str
    lists: dict[str, Items] = field(default_factory=dict)


def read_help(folder: Path, command: str) -> Help:
    program, *arguments = command.split()
    text = subprocess.check_output([folder / program, *arguments, "--help"], text=True)
    usage, about, *lists = text.split("\n\n")
    found = Help(command, [line[7:] for line in usage.splitlines()], " ".join(about.split()))
    for block in lists:
        heading, _, items = block.partition(":\n")
        found.lists[heading] = [
            (term, " ".join(meaning.split())) for term, meaning in
            re.findall(r"(?ms)^ {2,6}(\S.*?)\s\s+(.*?)(?=^ {2,6}\S|\Z)", items)]
    return found


def read_lket(folder: Path) -> list[Help]:
    """The help of `lket stap` is stap's own. `lket why` repeats the options of `lket record`."""
    main = read_help(folder, "lket")
    commands = {name: read_help(folder, f"lket {name}")
                for name, _ in main.lists["Commands"] if name != "stap"}
    for heading in commands["record"].lists:
        del commands["why"].lists[heading]
    return [main, *commands.values()]


def markdown(helps: list[Help]) -> Iterator[str]:
    def escaped(text: str) -> str:
        return re.sub(r"([|*<$])", r"\\\1", text)

    yield f"<!-- {NOTICE} -->\n# Commands"
    for each in helps:
        yield f"\n## {each.command}\n\n```\n" + "\n".join(each.forms) + "\n```\n"
        yield textwrap.fill(escaped(each.about), 100, break_on_hyphens=False)
        for heading, items in each.lists.items():
            yield f"\n| {heading} | |\n|---|---|"
            for term, meaning in items:
                yield "| `" + term.replace("|", "\\|") + f"` | {escaped(meaning)} |"


def roff(helps: list[Help], purpose: str, others: str) -> Iterator[str]:
    def escaped(text: str) -> str:
        return "\\&" + text.replace("-", "\\-").replace("'", "\\(aq").replace("~", "\\(ti")

    name = helps[0].command
    yield f'.\\" {NOTICE}\n.TH {name.upper()} 1 "" LKET "User Commands"'
    yield f".SH NAME\n{name} \\- {purpose}\n.SH SYNOPSIS\n.nf"
    yield from (escaped(form) for each in helps for form in each.forms)
    yield ".fi"
    for each in helps:
        yield f".SH {'DESCRIPTION' if each is helps[0] else each.command.upper()}"
        yield escaped(each.about)
        for heading, items in each.lists.items():
            yield f".SS {heading}"
            yield from (f".TP\n\\fB{escaped(term)}\\fR\n{escaped(text)}" for term, text in items)
    yield f".SH SEE ALSO\n{escaped(others)}, and README.md in the installed documentation."


def main() -> int:
    folder = Path(sys.argv[1])
    lket, converter = read_lket(folder), [read_help(folder, "lket-b2a")]
    stale = []
    for name, lines in {
        "commands.md": markdown(lket + converter),
        "man/lket.1": roff(lket, "record kernel events, and say why something was slow",
                           "lket-b2a(1), lket-tapset(7)"),
        "man/lket-b2a.1": roff(converter, "convert LKET traces", "lket(1)"),
    }.items():
        text = "\n".join(lines) + "\n"
        if "--check" not in sys.argv:
            (DOCS / name).write_text(text)
        elif (DOCS / name).read_text() != text:
            stale.append(name)
            print(f"docs/{name} is stale: run `make generate`", file=sys.stderr)
    return bool(stale)


if __name__ == "__main__":
    sys.exit(main())
