"""What a batch works on: files, the files of folders, and parts of files."""

import math
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import cast

from voxtally.audio.files import OWN_DESCRIPTORS
from voxtally.audio.reader import Audio, Progress, Source
from voxtally.audio.sources import as_array, is_array
from voxtally.errors import AudioError, ErrorKind
from voxtally.options import WHOLE, Part
from voxtally.storage.locations import ending_of, is_folder, walk
from voxtally.storage.sources import is_file_source

Sources = Source | Iterable[Source]

# Audio often has a wrong ending or none, so a folder's files are all tried, except for these.
_NOT_AUDIO = frozenset(
    """
    .7z .ass .bak .bmp .bz2 .cfg .csv .cue .db .doc .docx .eaf .failed .gif .gz .heic .htm .html .ini .ipynb .jpeg .jpg
    .json .jsonl .lab .lnk .log .lrc .m3u .m3u8 .md .md5 .nfo .npy .npz .ods .odt .parquet .partial .pdf .pls .png .py
    .rar .rst .rttm .safetensors .scp .sh .sha256 .srt .stm .svg .tar .textgrid .tgz .tif .tiff .toml .trs .tsv .txt
    .uem .url .vtt .webp .xls .xlsx .xml .xz .yaml .yml .zip license readme
    """.split()  # noqa: SIM905
)


@dataclass(frozen=True, slots=True)
class Input:
    """One recording, or one part of it, which can be sent to a worker before it is opened."""

    source: Source
    name: str
    part: Part = WHOLE
    sample_rate: float | None = None
    problem: str | None = None  # Why it cannot be read, if that is known already.
    target: str = ""  # Where its result goes, if it gets a file of its own.
    read_ahead: bool = False  # Whether a second core is free to decode it.
    problem_kind: ErrorKind = "other"

    @property
    def is_portable(self) -> bool:
        """Whether another process could open it."""
        return isinstance(self.source, str) and not self.source.startswith(OWN_DESCRIPTORS)

    def same_recording(self, other: "Input") -> bool:
        """Whether one pass of a decoder can serve both, whatever their times and channels."""
        both_readable = self.is_portable and other.is_portable and not (self.problem or other.problem)
        return both_readable and (self.source, self.part.track) == (other.source, other.part.track)

    def audio(self, progress: Progress | None = None) -> Audio:
        problem = AudioError(self.problem, kind=self.problem_kind) if self.problem else None
        return Audio(self.source, self.sample_rate, self.part, progress, self.name, problem, self.read_ahead)


def each_source(sources: Sources) -> Iterable[Source]:
    """One source stands for a list of one. An array of numbers is one source, and a column of anything else many."""
    if is_file_source(sources) or isinstance(sources, Mapping) or hasattr(sources, "get_all_samples"):
        return [cast(Source, sources)]
    if not is_array(sources):
        return cast(Iterable[Source], sources)
    values = as_array(sources)
    return values.tolist() if values.dtype.kind in "OTU" and values.ndim == 1 else [cast(Source, sources)]


def find_audio(sources: Sources, part: Part = WHOLE, sample_rate: float | None = None) -> Iterator[Input]:
    """Each source in order, with a folder replaced by the audio in and below it, sorted by name."""
    for given in each_source(sources):
        if _is_blank(given):
            yield Input("", "", problem="no audio is named here", problem_kind="missing")
            continue
        audio = Audio(given, sample_rate, part)
        source = os.fspath(audio.source) if isinstance(audio.source, os.PathLike) else audio.source
        if isinstance(source, str) and is_folder(source):
            found = False
            for path, problem in walk(source, lambda name: ending_of(name) not in _NOT_AUDIO):
                found = True
                yield Input(path, path, audio.part, sample_rate, problem, problem_kind="unreadable")
            if not found:
                yield Input(source, source, problem="the folder holds no audio files", problem_kind="missing")
        else:
            yield Input(source, "-" if audio.name == "<stdin>" else audio.name, audio.part, audio.sample_rate)


def _is_blank(cell: object) -> bool:
    """Whether it is what a table holds for an empty cell: None, NaN or pandas' NA."""
    return cell is None or (isinstance(cell, float) and math.isnan(cell)) or type(cell).__name__ == "NAType"
