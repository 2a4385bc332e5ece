"""The file that a command in Kaldi's wav.scp would convert. Nothing is run."""

import re
import shlex
from dataclasses import dataclass

from voxtally.formats.text import parse_seconds

_REFUSAL = "wav.scp gives a shell command, which voxtally never runs. Give the file's path."
# For each program, the flags and the options with a value that choose a format, a channel or a stretch.
# Any other might change the sound, as sox's `speed` does.
_PROGRAMS = {
    "flac": (r"-[cdsfF]+|--(stdout|decode|silent|totally-silent|force)", ()),
    "sph2pipe": (r"-[pua]", ("-f", "-c", "-t")),
    "sox": (r"-|-[RDGq]|-V\d?", ("-t", "-r", "-b", "-c", "-e", "rate", "remix")),
    "ffmpeg": (
        r"-|pipe:1?|-(y|vn|nostdin|hide_banner)",
        ("-i", "-f", "-ar", "-ab", "-ac", "-acodec", "-v", "-loglevel"),
    ),
    "cat": (r"(?!)", ()),
}
_CHANNEL_OPTION = {"sph2pipe": "-c", "sox": "remix"}  # Both count from 1.


@dataclass(frozen=True, slots=True)
class Recording:
    path: str
    channel: int | None = None
    start: float = 0.0
    end: float | None = None


def recording_of(entry: str) -> Recording:
    """What a line of wav.scp holds after its id. Raises ValueError for a command that is not understood."""
    if not entry:
        raise ValueError("wav.scp has no file for this recording")
    if not (entry.startswith("|") or entry.endswith("|")):
        return Recording(entry)
    command = entry.removesuffix("|")
    try:
        program, *words = shlex.split(command)
        program = program.rpartition("/")[2].removesuffix(".exe")
        flags, valued = _PROGRAMS[program]
        options, files, rest = {}, [], iter(words)
        for word in rest:
            if word in valued:
                options[word] = next(rest)
            elif not re.fullmatch(flags, word):
                files.append(word)
        (path,) = [*files, options["-i"]] if "-i" in options else files
        channel = options.get(_CHANNEL_OPTION.get(program, ""))
        start, _, end = options.get("-t", "").partition(":") if program == "sph2pipe" else ("", "", "")
        if re.search(r"[|;<>$`]", command) or path.startswith("-") or (channel and int(channel) < 1):
            raise ValueError
        times = parse_seconds(start or "0"), parse_seconds(end) if end else None
        return Recording(path, int(channel) - 1 if channel else None, *times)
    except (ValueError, KeyError, StopIteration):
        raise ValueError(_REFUSAL) from None
