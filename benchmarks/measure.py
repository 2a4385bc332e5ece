"""What a whole command costs."""

import compileall
import os
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

VOXTALLY = [os.path.join(os.path.dirname(sys.executable), "voxtally")]
# pip compiles an installed package, but not an editable one.
compileall.compile_dir(os.path.join(os.path.dirname(__file__), "..", "src"), quiet=1)

# A child starts with its parent's peak memory, so a small process stands between them.
_STOPWATCH = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[2], sys.argv[2:], os.environ), 0)
with open(sys.argv[1], "w") as report:
    print(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss, file=report)
sys.exit(os.waitstatus_to_exitcode(status))
"""


@dataclass(frozen=True)
class Cost:
    cpu: float  # User plus system seconds, of child processes too.
    wall: float
    peak_mb: float  # Of the largest process.


def run(command: Sequence[object], repeats: int = 1, env: Mapping[str, str] | None = None) -> Cost:
    """The cost of the median run, by CPU time. The command must succeed, and its output is dropped."""
    costs = []
    for _ in range(repeats):
        with tempfile.NamedTemporaryFile("r") as report:
            done = subprocess.run(
                [sys.executable, "-S", "-c", _STOPWATCH, report.name, *map(str, command)],
                env={**os.environ, **(env or {})},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
            )
            if done.returncode:
                raise RuntimeError(f"{command} failed:\n{done.stderr.decode(errors='replace')[-2000:]}")
            cpu, wall, peak = map(float, report.read().split())
        costs.append(Cost(cpu, wall, peak / (1e6 if sys.platform == "darwin" else 1e6 / 1024)))
    return sorted(costs, key=lambda cost: cost.cpu)[len(costs) // 2]


def table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """A Markdown table."""
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join("| " + " | ".join(map(str, line)) + " |" for line in lines)
