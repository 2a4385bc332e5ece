"""Time each reader of turns on a small and a large input. Ten times the rows may take at most 11 times as long."""

import argparse
import gc
import json
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import measure
import pages

from voxtally.formats.turns import read_turns

Rows = list[tuple[int, int, str]]
TEXT = "Déjà vu, said the one at the door."


def clock(seconds: int, fraction: str) -> str:
    return f"{seconds // 3600}:{seconds // 60 % 60:02}:{seconds % 60:02}{fraction}"


def records(rows: Rows) -> list[dict[str, Any]]:
    return [{"start": start, "end": end, "speaker": name} for start, end, name in rows]


def whisperx(rows: Rows) -> bytes:
    segments = [{**one, "text": TEXT, "words": [{**one, "word": "vu", "score": 0.9}] * 4} for one in records(rows)]
    return json.dumps({"segments": segments}).encode()


def lines(head: str, line: Callable[[int, int, str], str], encoding: str = "utf-8") -> Callable[[Rows], bytes]:
    return lambda rows: (head.format(len(rows)) + "".join(f"{line(*row)}\n" for row in rows)).encode(encoding)


INPUTS: dict[str, Callable[[Rows], Any]] = {
    "WhisperX JSON": whisperx,
    "Table, Windows-1252": lines("start,end,speaker,text\n", f'{{}},{{}},{{}},"{TEXT}"'.format, "cp1252"),
    "TextGrid": lines(
        'File type = "ooTextFile"\n"TextGrid"\n0 1 <exists> 1\n"IntervalTier" "speaker" 0 1 {}\n', '{} {} "{}"'.format
    ),
    "ASS": lines(
        "[Events]\n",
        lambda start, end, name: f"Dialogue: 0,{clock(start, '.00')},{clock(end, '.00')},,{name},,,,,{TEXT}",
    ),
    "SRT": lines("", lambda start, end, name: f"{clock(start, ',000')} --> {clock(end, ',000')}\n{name}: {TEXT}\n"),
    "RTTM": lines("", lambda start, _, name: f"SPEAKER call {1 + start % 2} {start} 2 <NA> <NA> {name} <NA> <NA>"),
    "Tuples": list,
    "Dictionaries": records,
}


def cpu_seconds(make: Callable[[Rows], Any], count: int, calls: int) -> float:
    source = make([(3 * row, 3 * row + 2, f"SPEAKER_{row % 7:02}") for row in range(count)])
    gc.collect()
    started = time.process_time()
    results = [read_turns(source, "call.wav") for _ in range(calls)]
    seconds = time.process_time() - started
    assert len(results[0]) == count
    return seconds / calls


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=5000, help="of the small input")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--no-publish", action="store_true", help="only print the table")
    arguments = parser.parse_args()
    rows, worst = [], 0.0
    for name, make in INPUTS.items():
        # The small input is read ten times, so that both measurements last as long and meet as much noise.
        pairs = [
            (cpu_seconds(make, arguments.rows, 10), cpu_seconds(make, 10 * arguments.rows, 1))
            for _ in range(arguments.repeats)
        ]
        small, large = map(min, zip(*pairs, strict=True))
        rows.append((name, f"{small:.3f}", f"{large:.3f}", f"{large / small:.1f}"))
        worst = max(worst, large / small)
    sizes = (f"{arguments.rows * factor:,} turns, CPU s" for factor in (1, 10))
    table = measure.table(["Turns from", *sizes, "Ratio"], rows)
    if arguments.no_publish:
        print(table)
    else:
        pages.publish(Path(__file__).parent.parent / "docs" / "speed.md", "readers", table)
    sys.exit("A reader grows faster than its input." if worst > 11 else None)


if __name__ == "__main__":
    main()
