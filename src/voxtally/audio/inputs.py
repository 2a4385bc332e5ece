"""What a batch works on: files, the files of folders, and parts of files."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from voxtally.audio.chunks import Chunk
from voxtally.audio.reader import Audio, Progress, Source
from voxtally.errors import AudioError
from voxtally.storage import locations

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
    """One recording, or one part of it."""

    source: Source
    name: str
    start: float = 0.0
    end: float | None = None
    track: int = 0
    sample_rate: float | None = None
    problem: str | None = None  # Why it cannot be read, if that is known already.
    target: str = ""  # Where its result goes, if it gets a file of its own.

    @property
    def is_portable(self) -> bool:
        """Whether another process could open it."""
        return isinstance(self.source, str) and not self.source.startswith(_OWN_DESCRIPTORS)

    def same_recording(self, other: "Input") -> bool:
        both_readable = self.is_portable and other.is_portable and not (self.problem or other.problem)
        return both_readable and (self.source, self.track) == (other.source, other.track)

    def audio(self, progress: Progress | None = None) -> Audio:
        audio = _InputAudio(self.source, self.sample_rate, self.start, self.end, self.track, progress, self.name)
        audio.problem = self.problem
        return audio


class _InputAudio(Audio):
    """Opens a URL, or reports a known problem, only when it is read, as any other audio does."""

    problem: str | None = None

    def chunks(self) -> Iterator[Chunk]:
        if self.problem:
            raise AudioError(f"{self.name}: {self.problem}")
        url = self.source
        if not (isinstance(url, str) and locations.is_url(url)):
            yield from super().chunks()
            return
        try:
            with locations.open_binary(url) as self.source:
                yield from super().chunks()
        except OSError as error:
            raise AudioError(f"{self.name}: cannot be read ({error.strerror or error})") from None
        finally:
            self.source = url


def each_source(sources: Sources) -> Iterable[Source]:
    """One source stands for a list of one."""
    is_one = isinstance(sources, str | os.PathLike | bytes | bytearray | memoryview)
    return [sources] if is_one or hasattr(sources, "read") or hasattr(sources, "dtype") else sources  # type: ignore[list-item,return-value]


def find_audio(
    sources: Sources, start: float = 0.0, end: float | None = None, track: int = 0, sample_rate: float | None = None
) -> Iterator[Input]:
    """Each source in order, with a folder replaced by the audio in and below it, sorted by name."""
    for source in each_source(sources):
        if isinstance(source, os.PathLike):
            source = os.fspath(source)
        if isinstance(source, str) and locations.is_folder(source):
            found = False
            for path, problem in walk(source, lambda name: ending_of(name) not in _NOT_AUDIO):
                found = True
                yield Input(path, path, start, end, track, problem=problem)
            if not found:
                yield Input(source, source, problem="the folder holds no audio files")
        else:
            name = Audio(source, sample_rate, start, end).name
            yield Input(source, "-" if name == "<stdin>" else name, start, end, track, sample_rate)


def ending_of(name: str) -> str:
    """In lower case, with its dot; or the whole name if it has no dot."""
    return name[max(name.rfind("."), 0) :].lower()


def walk(folder: str, wanted: Callable[[str], bool], above: tuple[str, ...] = ()) -> Iterator[tuple[str, str | None]]:
    """The wanted files in and below a folder, hidden ones apart. A folder that cannot be listed comes with why."""
    real = folder if locations.is_url(folder) else os.path.realpath(folder)
    if real in above:  # A link that leads back up.
        return
    try:
        entries = locations.list_folder(folder)
    except OSError as error:
        yield folder, f"the folder cannot be read ({error.strerror})"
        return
    for name, is_folder in entries:
        if name.startswith(".") or name == "__MACOSX":
            continue
        if is_folder:
            yield from walk(locations.join(folder, name), wanted, (*above, real))
        elif wanted(name):
            yield locations.join(folder, name), None
