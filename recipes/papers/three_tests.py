"""The decision-tree paper's three tests, with a tree and the default network. On the docs' data: half a minute.

Each recording's meanfreq and class, which the paper lists, go to three-tests.csv in the work folder.
"""

from corpus import DEV, SHARED, adults, probabilities, row_of
from publishing import Run, name_of, percent

from voxtally.analysis.measures import measure_acoustic
from voxtally.analysis.pipeline import Pipeline
from voxtally.evaluation.clips import forced_choices, score_clips
from voxtally.features.acoustic import by_name
from voxtally.options import Options

# By option: the test, what the paper got right, and the docs' set with the corpus taken from it.
TESTS = {
    "data": ("Ordinary voices", "11 of 11", DEV, None),
    "daily": ("Daily speech", "4 of 4", SHARED / "data/dev/wild.csv", "voxceleb1"),
    "songs": ("Songs", "1 of 2", SHARED / "data/dev/singing.csv", None),
}

if __name__ == "__main__":
    run = Run.of_arguments(
        __doc__,
        data="A manifest of ordinary voices, with genders.",
        daily="A manifest of everyday speech.",
        songs="A manifest of singers.",
        tree="A tree's model file. Default: the shipped tree.",
    )
    rows, listing = [], []
    for option, (name, published, usual, corpus) in TESTS.items():
        if not (manifest := run.source(option, usual)):
            continue
        corpus = None if option in run.given else corpus
        data, options = adults(manifest, corpus=corpus), Options(singing=option == "songs")
        models = (run.given.get("tree", "tree"), "default")
        found = [probabilities(Pipeline(model, options), data.examples) for model in models]
        errors = [percent(score_clips(data.is_female, one, data.speakers).clip_error) for one in found]
        source = f"`{corpus}` of " * bool(corpus) + name_of(manifest)
        rows.append([name, published, f"{source}, {len(data.examples)} clips", *errors])
        for clip, choice in zip(data.examples, forced_choices(found[0]).tolist(), strict=True):
            meanfreq = by_name(measure_acoustic(clip.audio.audio(), "voicecsv", resample=True))["meanfreq"]
            listing.append({"test": name, **row_of(clip), "meanfreq": meanfreq, "tree": choice})
    run.write_table("three-tests.csv", listing)
    header = ["Test", "Right in the paper", "Here", "`tree` error", "`default` error"]
    run.publish("papers.md", "three-tests", header, rows)
