"""The decision-tree paper's three tests, with the shipped tree and the default network. Takes half a minute.

Each recording's meanfreq and class, which the paper lists, go to build/papers/three-tests.csv.
"""

from corpus import adults, write_table
from publishing import percent, publish_table

import voxtally
from voxtally.evaluation.clips import forced_choices, score_clips

TESTS = {
    "Ordinary voices": ("`dev/speech`", adults("dev/speech"), "11 of 11"),
    "Daily speech": (
        "`voxceleb1` of `dev/wild`",
        [c for c in adults("dev/wild") if c["corpus"] == "voxceleb1"],
        "4 of 4",
    ),
    "Songs": ("`dev/singing`", adults("dev/singing"), "1 of 2"),
}

if __name__ == "__main__":
    rows, listing = [], []
    for name, (source, clips, published) in TESTS.items():
        paths, female, speakers = ([clip[key] for clip in clips] for key in ("path", "gender", "speaker"))
        errors = {}
        for model in ("default", "tree"):
            outcomes = voxtally.classify_many(paths, model=model, singing=name == "Songs", jobs=1)
            found = [outcome.result.female_probability for outcome in outcomes]
            errors[model] = percent(score_clips([label == "female" for label in female], found, speakers).clip_error)
        rows.append([name, published, f"{source}, {len(clips)} clips", errors["tree"], errors["default"]])
        for clip, choice in zip(clips, forced_choices(found).tolist(), strict=True):
            meanfreq = voxtally.acoustic_features(clip["path"], resample=True)["meanfreq"]
            listing.append(
                {"test": name, "path": clip["path"], "gender": clip["gender"], "meanfreq": meanfreq, "tree": choice}
            )
    write_table("three-tests.csv", listing)
    publish_table(
        "papers.md", "three-tests", ["Test", "Right in the paper", "Here", "`tree` error", "`default` error"], rows
    )
