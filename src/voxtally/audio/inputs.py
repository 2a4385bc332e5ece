"""What a batch works on: files, the files of folders, and parts of files."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from voxtally.audio.reader import Audio, Progress, Source
from voxtally.options import WHOLE, Part
from voxtally.storage.locations import ending_of, is_folder, walk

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
_OWN_DESCRIPTORS = ("/dev/fd/", "/dev/stdin", "/proc/self/")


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

    @property
    def is_portable(self) -> bool:
        """Whether another process could open it."""
        return isinstance(self.source, str) and not self.source.startswith(_OWN_DESCRIPTORS)

    @property
    def _signal(self) -> tuple[Source, int | None, int | None]:
        return self.source, self.part.track, self.part.channel

    def same_recording(self, other: "Input") -> bool:
        both_readable = self.is_portable and other.is_portable and not (self.problem or other.problem)
        return both_readable and self._signal == other._signal

    def audio(self, progress: Progress | None = None) -> Audio:
        return Audio(self.source, self.sample_rate, self.part, progress, self.name, self.problem, self.read_ahead)


def each_source(sources: Sources) -> Iterable[Source]:
    """One source stands for a list of one."""
    is_one = isinstance(sources, str | os.PathLike | bytes | bytearray | memoryview)
    return [sources] if is_one or hasattr(sources, "read") or hasattr(sources, "dtype") else sources  # type: ignore[list-item,return-value]


def find_audio(sources: Sources, part: Part = WHOLE, sample_rate: float | None = None) -> Iterator[Input]:
    """Each source in order, with a folder replaced by the audio in and below it, sorted by name."""
    for source in each_source(sources):
        if isinstance(source, os.PathLike):
            source = os.fspath(source)
        if isinstance(source, str) and is_folder(source):
            found = False
            for path, problem in walk(source, lambda name: ending_of(name) not in _NOT_AUDIO):
                found = True
                yield Input(path, path, part, problem=problem)
            if not found:
                yield Input(source, source, problem="the folder holds no audio files")
        else:
            name = Audio(source, sample_rate).name
            yield Input(source, "-" if name == "<stdin>" else name, part, sample_rate)
