import io

import av
import numpy as np
import odd_files
import pytest
from av.stream import Disposition
from support import FEMALE_CLIP, RATE, add_sound

from voxtally import AudioError
from voxtally.audio.reader import Audio, read_audio
from voxtally.audio.tracks import Track, list_tracks
from voxtally.options import Part

PLAIN = Disposition(0)


def with_tracks(container_format, *flags):
    """Track n lasts n + 1 seconds."""
    file = io.BytesIO()
    with av.open(file, "w", format=container_format) as container:
        tracks = [add_sound(container, np.zeros((index + 1) * RATE), "ac3") for index in range(len(flags))]
        for stream, flag, language in zip(container.streams, flags, ("eng", "fra", "deu"), strict=False):
            stream.disposition, stream.metadata["language"] = flag, language
        container.mux([packet for track in tracks for packet in track()])
    return file.getvalue()


@pytest.mark.parametrize(
    ("container_format", "flags", "played"),
    [
        ("matroska", (PLAIN, Disposition.default), 1),
        ("mp4", (PLAIN, PLAIN, Disposition.default), 2),
        ("matroska", (PLAIN, Disposition.default, Disposition.default), 1),
        ("matroska", (PLAIN, PLAIN), 0),
        ("matroska", (Disposition.comment, PLAIN), 1),
        ("mpegts", (Disposition.visual_impaired, PLAIN), 1),
    ],
)
def test_the_default_track_is_the_one_that_a_player_plays(container_format, flags, played):
    data = with_tracks(container_format, *flags)
    assert [track.index for track in list_tracks(data) if track.is_default] == [played]
    assert round(len(read_audio(data)) / RATE) == played + 1
    assert round(len(read_audio(Audio(data, part=Part(track=0)))) / RATE) == 1


def test_tracks_are_described_and_the_file_can_still_be_read():
    file = io.BytesIO(with_tracks("matroska", PLAIN, Disposition.default))
    assert list_tracks(file)[1] == Track(1, True, "fra", None, "ac3", 1, 48_000)
    assert file.tell() == 0
    assert [(track.is_default, track.channels) for track in list_tracks(FEMALE_CLIP)] == [(True, 1)]
    assert list_tracks(odd_files.video(None)) == []
    with pytest.raises(AudioError, match=r"^missing\.mkv: cannot be read"):
        list_tracks("missing.mkv")
