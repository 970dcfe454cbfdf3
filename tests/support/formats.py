"""Every kind of output, and traces that make them small or large."""

import functools

from .scenes import Scene
from .writer import text

FORMATS = {name: ["-F", name] for name in (
    "text", "jsonl", "sqlite", "mysql", "postgres", "clickhouse", "why", "latency", "html",
    "json", "top", "ctf", "perfetto", "folded", "flamegraph", "info", "classic", "printed")}
FORMATS["csv"] = ["-F", "csv", "--table", "marked"]
FORMATS |= {f"query-{style}": ["-F", style, "--query", "SELECT * FROM marked"]
            for style in ("text", "csv", "jsonl")}

# As text: less than a page, less than the writer's first buffer, and more than all its buffers.
SIZES = {"tiny": 1, "middling": 400, "large": 25_000}


@functools.cache
def sized(size):
    scene = Scene(records_per_packet=500)
    end = scene.read(1)
    scene.describe("marked", "kernel_stack:UINT64:stack user_stack:STACK:code")
    for n in range(SIZES[size]):
        stack = 1 << 48 | 1 + n
        scene.control(12, stack.to_bytes(8, "little") + text(f"function{n};{'caller;' * 12}"))
        scene.event("marked", end + n, kernel_stack=stack)
        scene.control(10, text(f"{'printed ' * 12}{n}\n"), 0, end + n)
    return scene.bytes()
