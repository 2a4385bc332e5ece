"""Settings for processes that voxtally owns. The library makes none of them, since they affect the whole process."""


def keep_freed_memory() -> None:
    """Stop glibc from handing each batch's arrays back to the system, only to fault them in again.

    It keeps blocks up to the size of the largest that was freed, to a limit of 32 MB: see mallopt(3).
    """
    bytes(31 << 20)


def thread_limits(torch_threads: int | None = None) -> dict[str, str]:
    """Environment variables, which each library reads as it loads. Threads only slow NumPy's small matrices."""
    limits = dict.fromkeys(("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1")
    return limits | dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS") if torch_threads else (), str(torch_threads))
