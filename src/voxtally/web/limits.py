"""How much the server takes on."""

from dataclasses import dataclass

MEGABYTE = 1 << 20


@dataclass(frozen=True, slots=True)
class Limits:
    upload_mb: int = 4096
    json_mb: int = 8  # JSON is parsed in memory, while uploads go to disk. A day of radio is about 2 MB.
    hours: float = 48.0  # A small file can decode to any length.
    requests: int = 64  # Those being uploaded, waiting and running, together.
    jobs: int = 4  # Recordings analysed at once. More than one, so that a long one holds up no others.
    live_streams: int = 16
    live_message_mb: int = 1
    idle_seconds: float = 60.0  # How long the server waits for a client that sends nothing, or reads nothing.
