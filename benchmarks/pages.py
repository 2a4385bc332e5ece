"""Put measured tables into the docs, between `<!-- table: NAME -->` and `<!-- end -->`."""

import re
from pathlib import Path

from voxtally.storage.outputs import write_whole


def publish(page: Path, name: str, table: str) -> None:
    """Print the table, and replace its earlier copy in the page."""
    print(f"\n{name}\n\n{table}", flush=True)
    pattern = rf"(<!-- table: {re.escape(name)} -->\n).*?(<!-- end -->)"
    text, count = re.subn(pattern, lambda match: f"{match[1]}{table}\n{match[2]}", page.read_text("utf-8"), flags=re.S)
    if not count:
        raise LookupError(f"{page} has no place for the table {name!r}")
    with write_whole(page) as file:
        file.write(text)
