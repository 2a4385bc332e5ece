"""How long work on labelled data says where it stands."""

from collections.abc import Callable

StageProgress = Callable[[str, int, int], None]
"""Called with the name of a stage, the steps done and the steps in all. Raise in it to cancel."""


def no_progress(stage: str, done: int, total: int) -> None:
    pass
