"""The parts of the manual that tests run."""

import re

from .paths import SOURCE


def documented_queries():
    """Those for SQLite. One for a server begins with its name, in a comment."""
    return re.findall(r"(?s)```sql\n(?!--)(.*?)```", (SOURCE / "docs/sql.md").read_text())
