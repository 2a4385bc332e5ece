import numpy as np
import pytest
import soundfile
import torch
from labelled import make_feature_table, write_table
from support import FEMALE_CLIP, MALE_CLIP

import voxtally
from voxtally import AdaptSettings, FormatError, NetworkSettings, TreeSettings, UtteranceSettings
from voxtally.training import preparation
from voxtally.training.frame import models as frame_models

SMALL_SGRU = UtteranceSettings(width=8, epochs=3, clip_seconds=0.5, learning_rate=0.02)


def never_trains(stage, done, total):
    assert stage == "reading"


def with_column(name, value_of):
    return lambda lines: [f"{lines[0]},{name}", *(f"{line},{value_of(line)}" for line in lines[1:])]


def test_a_tree_from_audio_holds_speakers_out_and_works_as_a_model(corpus, tmp_path):
    trained = voxtally.train(corpus, TreeSettings(), output=tmp_path / "mine.safetensors", jobs=1)
    assert (trained.scores["validation"].speakers, trained.model.file.provenance["speakers"]) == (2, 6)
    assert voxtally.load_model(tmp_path / "mine.safetensors").info == trained.model.info | {"name": "mine"}
    assert voxtally.evaluate(corpus, model=tmp_path / "mine.safetensors", jobs=1).scores.clip_error.value < 0.2


def test_a_feature_table_gives_a_tree_and_rows_that_lack_a_feature_are_noted(tmp_path):
    table = make_feature_table(tmp_path / "t.csv")
    table.write_text(table.read_text() + "0.1," * 12 + "NA," * 3 + "0.1," * 5 + "male\n")
    trained = voxtally.train(table)
    assert len(trained.model.tree) == 3 and trained.scores["validation"].clip_error.value == 0
    assert "line 122: meanfun is missing" in trained.notes[-1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda lines: lines[:9], "no train clip is male, from .*line 2"),
        (lambda lines: [*lines, lines[1].replace(",female,", ",robot,")], "line 18: the label 'robot'"),
        (lambda lines: [*lines, "gone.wav,male,x,A"], "line 18: no such file"),
        (lambda lines: [*lines, "copy.csv,male,x,A"], "line 18: .*copy.csv: "),
        (
            with_column("split", lambda line: "test" if "m1/1" in line else "train"),
            "'m1' is train at .*line 12, and test at .*line 13",
        ),
        (
            lambda lines: with_column("split", lambda line: "test" if ",x," in line else "train")(
                [*lines, lines[1].replace(",f0,", ",x,")]
            ),
            "0.wav from 0 s' is train at .*line 2, and test at .*line 18",
        ),
        (with_column("split", lambda line: "later"), "line 2: the split 'later'"),
    ],
)
def test_bad_data_is_reported_with_its_row_before_training(corpus, tmp_path, change, message):
    with pytest.raises(FormatError, match=message):
        voxtally.train(write_table(corpus, tmp_path, change), output=tmp_path / "m", jobs=1, progress=never_trains)
    assert not (tmp_path / "m").exists()


def test_bad_rows_can_be_skipped_and_children_are_left_out(corpus, tmp_path):
    aged = with_column("age", lambda line: 9 if "f0" in line else "twenties")
    table = write_table(corpus, tmp_path, lambda lines: aged([*lines, "gone.wav,male,x,A"]))
    trained = voxtally.train(table, TreeSettings(), hold_out=0, skip_bad_rows=True, jobs=1)
    assert trained.model.file.provenance["clips"] == 14
    assert "gone.wav" in trained.notes[0] and "under 16 left out: 2" in trained.notes[1]


def test_an_input_is_never_overwritten_and_memory_is_limited(corpus, monkeypatch):
    with pytest.raises(FormatError, match="also an input"):
        voxtally.train(corpus, output=corpus.parent / "male" / "m0" / "0.wav")
    monkeypatch.setattr(preparation, "MAX_BYTES", 100_000)
    with pytest.raises(FormatError, match="line 3: the clips pass the limit"):
        voxtally.train(corpus, jobs=1)


def run_until(stop, steps_seen):
    def progress(stage, done, total):
        if stage == "training":
            steps_seen.append(done)
            if done == stop:
                raise KeyboardInterrupt

    return progress


def test_a_stopped_sgru_resumes_to_the_same_weights(corpus, tmp_path):
    whole, steps = voxtally.train(corpus, SMALL_SGRU, jobs=1), []
    with pytest.raises(KeyboardInterrupt):
        voxtally.train(corpus, SMALL_SGRU, output=tmp_path / "m", jobs=1, progress=run_until(3, steps))
    resumed = voxtally.train(corpus, SMALL_SGRU, output=tmp_path / "m", jobs=1, progress=run_until(None, steps))
    assert steps == [1, 2, 3, 3, 4, 5, 6]
    assert resumed.model.info["version"] == whole.model.info["version"]
    assert [path.name for path in tmp_path.iterdir()] == ["m"]
    assert voxtally.train(corpus, SMALL_SGRU, seed=1, jobs=1).model.info["version"] != whole.model.info["version"]


def test_adapting_follows_the_labels_and_resumes(corpus, tmp_path, monkeypatch):
    swap = {",female,": ",male,", ",male,": ",female,"}
    table = write_table(
        corpus,
        tmp_path,
        lambda lines: [next((line.replace(*pair) for pair in swap.items() if pair[0] in line), line) for line in lines],
    )
    monkeypatch.setattr(frame_models, "_CHECKPOINT_EVERY", 4)
    settings, steps, random_state = AdaptSettings(6, 2e-3, strength=1), [], torch.get_rng_state()
    with pytest.raises(KeyboardInterrupt):
        voxtally.train(table, settings, output=tmp_path / "m", jobs=1, progress=run_until(4, steps))
    trained = voxtally.train(table, settings, output=tmp_path / "m", jobs=1, progress=run_until(None, steps))
    assert steps == [1, 2, 3, 4, 5, 6] and torch.equal(random_state, torch.get_rng_state())
    assert list(trained.scores) == ["validation, before", "validation"]

    def gap(model):
        female, male = (
            voxtally.frames(clip, model=model).female_logit[20:55].mean() for clip in (FEMALE_CLIP, MALE_CLIP)
        )
        return female - male

    assert gap(tmp_path / "m") < 0.8 * gap("default")


def test_a_new_network_is_seeded_and_notes_clips_without_speech(corpus, tmp_path):
    soundfile.write(tmp_path / "quiet.wav", np.zeros(16_000), 16_000)
    table = write_table(corpus, tmp_path, lambda lines: [*lines[::4], "quiet.wav,male,x,A"])
    settings = NetworkSettings(1, music=[MALE_CLIP], noise=[FEMALE_CLIP])
    first, second = (voxtally.train(table, settings, hold_out=0, jobs=1) for _ in range(2))
    assert first.model.info == second.model.info and "line 6: no speech" in first.notes[0]


def test_only_a_frame_network_is_adapted(corpus):
    with pytest.raises(voxtally.ModelError, match="only a frame network"):
        voxtally.train(corpus, AdaptSettings(base="tree"))
