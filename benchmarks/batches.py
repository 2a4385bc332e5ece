"""What batches, manifests, speakers and stats cost. Publishes its tables in docs/batches.md and clusters.md.

python benchmarks/batches.py          # About four minutes.
python benchmarks/batches.py --full   # Only the manifest of a million rows: about two minutes.
"""

import os
import random
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import soundfile
from inputs import ROOT, recording
from measure import VOXTALLY, run, table
from pages import publish

import voxtally

PAGE = ROOT / "docs" / "speed.md"
CLIP_SECONDS = 5
ONE_JOB = ("--jobs", 1)


def library(call):
    return [sys.executable, "-c", f"import collections, voxtally; collections.deque({call}, 0)"]


def cut_clips(folder, count):
    """Clips of 5 s. Past the first ten minutes' worth they are links, which cost as much to read."""
    samples, rate = soundfile.read(recording(600), dtype="int16")
    originals = samples.reshape(-1, CLIP_SECONDS * rate)
    folder.mkdir()
    for index in range(count):
        if index < len(originals):
            soundfile.write(folder / f"{index}.wav", originals[index], rate)
        else:
            os.link(folder / f"{index % len(originals)}.wav", folder / f"{index}.wav")
    return folder


def row(name, cost, *more):
    return [name, f"{cost.cpu:.2f}", f"{cost.peak_mb:.0f}", *more]


def clips(work, counts):
    """Many clips against the same audio in one file. The file is an hour long, and its cost is scaled."""
    start_up = run([*VOXTALLY, "classify", recording(CLIP_SECONDS)], 9)
    hour = run([*VOXTALLY, "classify", recording(3600), *ONE_JOB], 3)
    segmented = run([*VOXTALLY, "segment", recording(3600), *ONE_JOB, "--output", work / "hour.csv"], 3)
    floor = run([sys.executable, "-c", "import numpy, av"], 9, {"OPENBLAS_NUM_THREADS": "1"})
    rows = [row('`python -c "import numpy, av"`', floor, ""), row("`classify`, one clip", start_up, "")]
    rows.append(row("`classify`, one file of an hour", hour, "1"))
    rows.append(row("`segment --output`, one file of an hour", segmented, "1"))
    for count in counts:
        folder = cut_clips(work / f"{count}-clips", count)
        as_one_file = start_up.cpu + (hour.cpu - start_up.cpu) * count * CLIP_SECONDS / 3600
        commands = {"`classify`": [*VOXTALLY, "classify", folder, *ONE_JOB, "--output", work / "clips.csv"]}
        if count < 1_000:
            commands["`classify_many`"] = library(f"voxtally.classify_many({str(folder)!r}, jobs=1)")
            commands["`segment --output`"] = [*VOXTALLY, "segment", folder, *ONE_JOB, "--output", work / "mirror"]
            commands["the same again, with nothing to do"] = commands["`segment --output`"]
        for name, command in commands.items():
            cost = run(command, env={"OPENBLAS_NUM_THREADS": "1"})
            one_file = segmented.cpu if "segment" in command else as_one_file
            rows.append(row(f"{name}, {count:,} clips", cost, f"{cost.cpu / one_file:.2f}"))
    return table(["Clips of 5 s", "CPU s", "Peak MB", "Against one file"], rows)


def manifests(work, counts, distinct=True):
    """Clips of 0.1 s, so that the cost of the rows shows. Unless rows are distinct, checkpoints answer most."""
    samples, rate = soundfile.read(ROOT / "examples" / "first.wav", dtype="int16")
    for index in range(100):
        soundfile.write(work / f"{index}.wav", samples[rate + 100 * index :][: rate // 10], rate)
    rows = []
    for count in counts:
        with open(work / "manifest.tsv", "w") as file:
            file.write("client_id\tpath\toffset\tgender\n")
            file.writelines(
                f"s{index % 1000}\t{index % 100}.wav\t{index * distinct}e-12\tfemale\n" for index in range(count)
            )
        command = [*VOXTALLY, "label", work / "manifest.tsv", *ONE_JOB, "--by-speaker", "--output", work / "out.tsv"]
        rows.append(row(f"`label --by-speaker`, {count:,} rows", run(command)))
    return rows


def marked_recordings(work):
    rows = []
    for seconds in (360, 3600):
        turns, parts = work / "turns.rttm", work / "parts.csv"
        starts = range(0, seconds, 3)
        turns.write_text("".join(f"SPEAKER a 1 {start} 3.2 <NA> <NA> s{start % 7} <NA> <NA>\n" for start in starts))
        parts.write_text(
            "path,start,end\n" + "".join(f"{recording(seconds, '.mp3')},{one},{one + 3}\n" for one in starts)
        )
        rows.append(
            row(f"`speakers`, {len(starts):,} turns of WAV", run([*VOXTALLY, "speakers", recording(seconds), turns]))
        )
        rows.append(row(f"`label`, {len(starts):,} parts of one MP3", run([*VOXTALLY, "label", parts, *ONE_JOB])))
    return rows


def tallies(work):
    timeline, rows = voxtally.segment(recording(3600)), []
    voxtally.save_timeline(timeline, work / "hour.csv")
    for count in (30, 300):
        folder = work / f"{count}-results"
        folder.mkdir()
        for index in range(count):
            os.link(work / "hour.csv", folder / f"{index}.csv")
        cost = run([*VOXTALLY, "stats", folder, "--by", "folder,hour", "--output", work / "report.html"])
        rows.append(row(f"`stats --by folder,hour`, {count} hours in {count * len(timeline):,} segments", cost))
    return rows


def link_archive(folder, source, count):
    folder.mkdir()
    shutil.copy(source, folder / f"0{source.suffix}")
    for index in range(1, count):
        os.link(folder / f"0{source.suffix}", folder / f"{index}{source.suffix}")
    return folder


def contents(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def workers(work):
    archive, costs = link_archive(work / "archive", recording(600, ".mp3"), 24), {}
    for jobs in (1, 2):
        costs[jobs] = run([*VOXTALLY, "segment", archive, "--jobs", jobs, "--output", work / f"jobs-{jobs}"])
    cores = len(os.sched_getaffinity(0))
    is_same = contents(work / "jobs-1") == contents(work / "jobs-2")
    rows = [
        [
            jobs,
            cores,
            f"{cost.cpu:.1f}",
            f"{cost.wall:.1f}",
            f"{costs[1].wall / cost.wall:.2f}",
            "yes" if is_same else "NO",
        ]
        for jobs, cost in costs.items()
    ]
    megabytes = sum(map(len, contents(work / "jobs-1").values())) / 4 / 1e6
    core_hours = costs[2].cpu / 4 / 3600 * 1e6
    sizes = [
        [f"{core_hours:,.0f}", f"{core_hours / 64:.0f} h", f"{costs[2].peak_mb:.0f} MB", f"{megabytes * 1e3:.0f} GB"]
    ]
    return (
        table(["`--jobs`", "Cores available", "CPU s", "Wall s", "Speed-up", "Same bytes"], rows),
        table(["Core-hours", "On 64 cores", "Memory for each worker", "Results"], sizes),
    )


def kills(work):
    """Each run starts from nothing, is killed at a random moment, and is resumed."""
    archive, chance = link_archive(work / "short", recording(60), 12), random.Random(0)
    command = [*VOXTALLY, "segment", archive, "--jobs", "2", "--output"]
    seconds = run([*command, work / "unbroken"]).wall
    expected, wrong, resumed = contents(work / "unbroken"), 0, 0
    for attempt in range(20):
        output = work / f"killed-{attempt}"
        with subprocess.Popen([*command, output], stdout=subprocess.DEVNULL) as process:
            time.sleep(chance.uniform(0.4, 1) * seconds)
            process.kill()
        time.sleep(0.1)  # For its workers to notice.
        wrong += any(expected[name] != content for name, content in contents(output).items() if name.suffix == ".csv")
        run([*command, output])
        resumed += contents(output) == expected
    return table(
        ["Runs killed", "Left a partial timeline", "Resumed to the unbroken run's bytes"], [[20, wrong, resumed]]
    )


def main():
    with tempfile.TemporaryDirectory(prefix="voxtally-") as name:
        work = Path(name)
        if "--full" in sys.argv:
            rows = manifests(work, (10_000, 1_000_000), distinct=False)
            publish(PAGE, "million-rows", table(["Command", "CPU s", "Peak MB"], rows))
            return
        publish(PAGE, "clips", clips(work, (720, 20_000)))
        rows = [*manifests(work, (2_000, 20_000)), *marked_recordings(work), *tallies(work)]
        publish(PAGE, "commands", table(["Command", "CPU s", "Peak MB"], rows))
        speed, sizes = workers(work)
        publish(PAGE, "workers", speed)
        publish(PAGE, "million-hours", sizes)
        publish(PAGE, "kills", kills(work))


if __name__ == "__main__":
    main()
