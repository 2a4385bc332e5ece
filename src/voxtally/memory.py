"""A saving for processes that voxtally owns. The library does not make it, since it affects the whole process."""


def keep_freed_memory() -> None:
    """Stop glibc from handing each batch's arrays back to the system, only to fault them in again.

    It keeps blocks up to the size of the largest that was freed, to a limit of 32 MB: see mallopt(3).
    """
    bytes(31 << 20)
