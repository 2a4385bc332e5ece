"""What is said of a tally in words, in the terminal and in the report alike."""

from voxtally import __version__
from voxtally.results import LABELS
from voxtally.speaker_results import Conversation
from voxtally.stats.audit.estimates import Estimate
from voxtally.stats.figures import Group, Tally
from voxtally.stats.share_errors import TEST_SET, share_error
from voxtally.stats.sources import PEER, UNNAMED


def percent(share: float | None) -> str:
    return "n/a" if share is None else f"{share:.1%}"


def length(seconds: float) -> str:
    if seconds >= 3600:
        return f"{seconds / 3600:,.1f} h"
    return f"{seconds / 60:.1f} min" if seconds >= 60 else f"{seconds:.1f} s" if seconds else "0 s"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def interval(group: Group) -> str:
    return f"{percent(group.audited_share_low)} to {percent(group.audited_share_high)}"


def voice(label: str) -> str:
    return LABELS[label].title if label in LABELS else label.replace("_", " ").capitalize()


def missing(total: Group) -> str:
    parts = []
    if lacking := total.missing_recordings:
        extent = f"at least {length(total.left_out_seconds)}" if total.left_out_seconds else "unknown length"
        parts.append(f"{lacking:,} of {counted(total.recordings + lacking, 'recording')}, of {extent}")
    if total.damaged_seconds:
        parts.append(f"{length(total.damaged_seconds)} of damaged audio")
    if not parts:
        return "No recordings and no time are known to be missing."
    return f"Missing from these figures: {', and '.join(parts)}."


def accuracy(tally: Tally) -> list[str]:
    """How far the share can be trusted."""
    total, audit = tally.total, tally.total.audit
    if audit is None:
        return [*_uncorrected(tally), "To measure the error on these recordings, and get a margin, run voxtally audit."]
    if audit.share is None:
        return [*_uncorrected(tally), "None of the audit's answers so far is female or male."]
    return [
        f"Corrected by ear, the female share is {percent(audit.share)}, with a 95% interval of {interval(total)}.",
        f"That rests on answers to {audit.answers:,} of {counted(tally.excerpts, 'excerpt')}.",
        f"Uncorrected, {_made_by(tally)} gave {percent(total.female_share)}.",
    ]


def _uncorrected(tally: Tally) -> list[str]:
    sentences = [f"The share is an estimate by {_made_by(tally)}, and has not been corrected by ear."]
    # A table often does not say what made it. The default model's error is then the best guide.
    models = dict.fromkeys("default" if model == UNNAMED else model for model in tally.models)
    errors = {model: error for model in models if (error := share_error(model)) is not None}
    if not errors:
        return [*sentences, "How far off it may be has not been measured."]
    figures = " and ".join(
        f"{error:.1f} points" + ("" if (model,) == tally.models else f" for {_tool(model)}")
        for model, error in errors.items()
    )
    return [*sentences, f"On {TEST_SET}, the share was typically off by {figures}.", "Here it may be off by more."]


def _made_by(tally: Tally) -> str:
    return " and ".join(map(_tool, tally.models)) or UNNAMED


def _tool(model: str) -> str:
    name, _, version = model.rpartition(" ")
    if model in (PEER, UNNAMED):
        return model
    return f"voxtally's {name} model ({version})" if name else f"voxtally's {model} model"


def error_rates(audit: Estimate) -> list[str]:
    voices = (
        ("female", "male", audit.female_as_male_rate, audit.female_missed_rate),
        ("male", "female", audit.male_as_female_rate, audit.male_missed_rate),
    )
    sentences = [
        f"Of the speech that sounded {own} to the listener, the model labelled {percent(confused)} {other}, "
        f"and left {percent(missed)} uncounted."
        for own, other, confused, missed in voices
        if confused is not None
    ]
    if audit.false_speech_rate is not None:
        sentences.append(f"In {percent(audit.false_speech_rate)} of the time that it counted, nobody spoke.")
    return sentences


def talk_overs(conversation: Conversation) -> str:
    counts = [f"{row['label']} over {row['over']} {row['count']:,}" for row in conversation.talk_over_rows()]
    return f"Who starts talking over whom, by how they sound: {', '.join(counts) or 'nobody'}."


def method(tally: Tally) -> str:
    """A paragraph to quote."""
    total, days = tally.total, sorted({group.key[-1] for group in tally.days if group.recordings} - {""})
    period = "" if not days else f", from {days[0]} to {days[-1]}" if len(days) > 1 else f", from {days[0]}"
    sentences = [
        f"The speech in {counted(total.recordings, 'recording')} ({length(sum(total.seconds.values()))}{period}) was "
        f"labelled automatically by {_made_by(tally)}, and added up with voxtally {__version__}.",
        "The labels say how a voice sounds, not who someone is.",
        "The female share is the time of voices that sound female, "
        "divided by that of voices that sound female or male.",
        missing(total),
    ]
    if total.audit is None or total.audit.share is None:
        figure = f"The model's share, {percent(total.female_share)}, was not corrected by ear."
        return " ".join([*sentences, figure, *_uncorrected(tally)[1:]])
    sentences += [
        f"To correct the model's errors, {total.audit.answers:,} moments were judged by ear, blind to its labels.",
        "They were drawn at random from speech and non-speech alike, stratified by the model's label and confidence.",
        f"Weighted by the time in each stratum, they give a female share of {percent(total.audit.share)} (95% "
        f"profile-likelihood interval: {interval(total)}), where the model alone gave {percent(total.female_share)}.",
    ]
    return " ".join(sentences)
