"""Tell whether a voice sounds female or male, and who speaks when and how long."""

from importlib import import_module
from typing import TYPE_CHECKING

__version__ = "0.1.0"

# Names load on first use, so that the command can limit NumPy's threads before NumPy starts.
_EXPORTS = {
    "analysis.explanations": ["Explanation", "explain"],
    "analysis.frames": ["Frames"],
    "analysis.live": ["Stream", "Update"],
    "analysis.measures": ["acoustic_features", "mfcc_features"],
    "api": ["classify", "frames", "segment"],
    "batch.archive": ["segment_archive"],
    "batch.clips": ["classify_many"],
    "batch.jobs": ["Outcome"],
    "batch.saving": ["Saved"],
    "batch.timelines": ["segment_many"],
    "datasets.labelling": ["label_manifest"],
    "errors": ["AudioError", "FormatError", "ModelError", "VoxtallyError"],
    "evaluation.reports": ["Evaluation"],
    "training.utterance.compare": ["compare_networks"],
    "evaluation.evaluate": ["evaluate"],
    "training.train": ["train"],
    "training.tree.tune": ["tune"],
    "formats.timelines": ["read_timeline", "save_timeline"],
    "models.base": ["Model"],
    "models.loading": ["load_model"],
    "plots.timeline": ["plot"],
    "results": ["Clip", "Segment", "Timeline"],
    "speakers": ["classify_speakers"],
    "training.frame.settings": ["AdaptSettings", "NetworkSettings"],
    "training.tree.fit": ["TreeSettings"],
    "training.utterance.settings": ["UtteranceSettings"],
    "stats.report": ["save_report"],
    "stats.totals": ["Tally", "tally"],
    "turns": ["Speakers", "Turn"],
}
__all__ = [name for names in _EXPORTS.values() for name in names if name != "plot"]  # `import *` must need no extra.

if TYPE_CHECKING:
    from voxtally.analysis.explanations import Explanation as Explanation
    from voxtally.analysis.explanations import explain as explain
    from voxtally.analysis.frames import Frames as Frames
    from voxtally.analysis.live import Stream as Stream
    from voxtally.analysis.live import Update as Update
    from voxtally.analysis.measures import acoustic_features as acoustic_features
    from voxtally.analysis.measures import mfcc_features as mfcc_features
    from voxtally.api import classify as classify
    from voxtally.api import frames as frames
    from voxtally.api import segment as segment
    from voxtally.batch.archive import segment_archive as segment_archive
    from voxtally.batch.clips import classify_many as classify_many
    from voxtally.batch.jobs import Outcome as Outcome
    from voxtally.batch.saving import Saved as Saved
    from voxtally.batch.timelines import segment_many as segment_many
    from voxtally.datasets.labelling import label_manifest as label_manifest
    from voxtally.errors import AudioError as AudioError
    from voxtally.errors import FormatError as FormatError
    from voxtally.errors import ModelError as ModelError
    from voxtally.errors import VoxtallyError as VoxtallyError
    from voxtally.evaluation.evaluate import evaluate as evaluate
    from voxtally.evaluation.reports import Evaluation as Evaluation
    from voxtally.formats.timelines import read_timeline as read_timeline
    from voxtally.formats.timelines import save_timeline as save_timeline
    from voxtally.models.base import Model as Model
    from voxtally.models.loading import load_model as load_model
    from voxtally.plots.timeline import plot as plot
    from voxtally.results import Clip as Clip
    from voxtally.results import Segment as Segment
    from voxtally.results import Timeline as Timeline
    from voxtally.speakers import classify_speakers as classify_speakers
    from voxtally.stats.report import save_report as save_report
    from voxtally.stats.totals import Tally as Tally
    from voxtally.stats.totals import tally as tally
    from voxtally.training.frame.settings import AdaptSettings as AdaptSettings
    from voxtally.training.frame.settings import NetworkSettings as NetworkSettings
    from voxtally.training.train import train as train
    from voxtally.training.tree.fit import TreeSettings as TreeSettings
    from voxtally.training.tree.tune import tune as tune
    from voxtally.training.utterance.compare import compare_networks as compare_networks
    from voxtally.training.utterance.settings import UtteranceSettings as UtteranceSettings
    from voxtally.turns import Speakers as Speakers
    from voxtally.turns import Turn as Turn
else:

    def __getattr__(name: str) -> object:
        for module, names in _EXPORTS.items():
            if name in names:
                return getattr(import_module(f"voxtally.{module}"), name)
        raise AttributeError(f"module 'voxtally' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
