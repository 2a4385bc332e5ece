"""Where the recipes' tables and figures go."""

import sys
from collections.abc import Sequence

from corpus import ROOT

from voxtally.evaluation.intervals import Estimate

sys.path.append(str(ROOT / "benchmarks"))
from measure import table
from pages import publish

IMAGES = ROOT / "docs" / "images"


def publish_table(page: str, name: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    publish(ROOT / "docs" / page, name, table(header, rows))


def percent(estimate: Estimate) -> str:
    return format(estimate, ".1%").replace("%", "")
