import os
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("LKET_BUILD", SOURCE / "build")).resolve()
LKET = BUILD / "bin/lket"
B2A = BUILD / "bin/lket-b2a"
B2A_SANITIZED = BUILD / "tests/lket-b2a-sanitized"
WORKLOAD = BUILD / "tests/workload"
FIXTURES = SOURCE / "tests/fixtures"
PIECES = FIXTURES / "pieces"
RELEASE_2_1 = FIXTURES / "release-2.1"
EXAMPLES = SOURCE / "docs/examples"

# No test waits for a time, only for something to happen. This many seconds without it are a hang.
HANG = 900

CHROMIUM_FLAGS = ["--headless", "--disable-gpu", "--no-first-run", "--disable-sync",
                  "--disable-background-networking", "--disable-component-update",
                  *["--no-sandbox"] * (os.geteuid() == 0)]
