"""`voxtally train`."""

import sys
from typing import Any

import click

from voxtally.cli import labelled, manifests, options
from voxtally.datasets.examples import is_feature_table
from voxtally.evaluation.reports import group_table
from voxtally.formats.rows import printable
from voxtally.models.loading import shipped_models
from voxtally.models.tree import MAX_DEPTH
from voxtally.training.frame.settings import AdaptSettings, NetworkSettings
from voxtally.training.preparation import Reading
from voxtally.training.train import Settings, train
from voxtally.training.tree.fit import IMPURITIES, MAX_BINS, TreeSettings
from voxtally.training.utterance.settings import ARCHITECTURES, UtteranceSettings

_KINDS = {"adapt": AdaptSettings, "network": NetworkSettings, "tree": TreeSettings}
_TREE, _ADAPT = TreeSettings(), AdaptSettings()
_STEPS = f"Network: training steps.  [default: {_ADAPT.steps} to adapt, else {NetworkSettings().steps}]"


@click.command()
@click.argument("data")
@click.option("--output", "-o", metavar="FILE", required=True, help="The model file to write, such as my.safetensors.")
@click.option(
    "--kind", type=click.Choice([*_KINDS, *ARCHITECTURES]), help="[default: adapt; for a feature table, tree]"
)
@click.option("--hold-out", type=options.Number(0, 0.9), default=0.15, help="Share of the speakers to validate on.")
@labelled.reading
@click.option("--model", "base", metavar="NAME_OR_FILE", default="default", help="Adapt: the network to start from.")
@click.option("--strength", type=options.Number(0, 1), default=_ADAPT.strength, help="Adapt: how far to move from it.")
@click.option("--steps", type=click.IntRange(1), help=_STEPS)
@click.option("--learning-rate", type=options.Number(0, 1, min_open=True), help="[default: by kind]")
@click.option("--music", metavar="FILE_OR_FOLDER", multiple=True, help="Network: music without speech.")
@click.option("--noise", metavar="FILE_OR_FOLDER", multiple=True, help="Network: noise without speech.")
@click.option("--impurity", type=click.Choice(IMPURITIES), default=_TREE.impurity, help="Tree: how splits are judged.")
@click.option("--max-depth", type=click.IntRange(0, MAX_DEPTH), default=_TREE.max_depth, help="Tree: levels at most.")
@click.option("--max-bins", type=click.IntRange(2, MAX_BINS), default=_TREE.max_bins, help="Tree: bins for a feature.")
@labelled.tree_data
@click.option("--f0/--no-f0", default=True, help="SGRU paper: add F0 to the MFCCs.")
@labelled.utterance_budget
def command(data: str, output: str, kind: str | None, hold_out: float, seed: int, **given: Any) -> None:
    """Train a tree or a network on DATA, or adapt the shipped network to it.

    DATA is any manifest that `voxtally label` takes, with genders and (best) speakers; or, for a tree, a table of
    the 20 acoustic features. The kinds from sgru on are the SGRU paper's classifiers. A run that was stopped
    resumes when the same command is run again.
    """
    reading = labelled.take_reading(given)
    manifest = Reading(**reading).open(manifests.source_of(data, output))
    kind = kind or ("tree" if is_feature_table(manifest) else "adapt")
    settings: Settings
    if kind in _KINDS:
        settings = labelled.take(_KINDS[kind], given)
    else:
        settings = labelled.take(UtteranceSettings, given, architecture=kind)
    options.refuse_unused(given, f"to --kind {kind}")
    with labelled.Stages() as progress:
        trained = train(manifest, settings, output=output, hold_out=hold_out, seed=seed, progress=progress, **reading)
    name = f"./{output}" if output in shipped_models() else output
    click.echo(printable(f"Wrote {output}. Use it with: --model {name}"))
    if trained.scores:
        labelled.write_tables([group_table("On held-out speakers, with 95 % intervals", trained.scores)], sys.stdout)
