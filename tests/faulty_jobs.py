"""A job that goes wrong on demand. It is a module of its own so that workers can import it."""

import errno
import os
import resource
import signal
import sys
import time

from voxtally.batch.jobs import Job


class FaultyJob(Job):
    """Each item's name says what happens to it. The result is the process that ran it."""

    def run(self, items, progress):
        for item in items:
            if item.name == "crash":
                os.kill(os.getpid(), signal.SIGKILL)
            elif item.name == "abort":
                print("libcodec: out of buffers", file=sys.stderr, flush=True)
                resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
                os.abort()
            elif item.name == "stdin":
                assert sys.stdin.read() == ""
            elif item.name == "hang":
                time.sleep(600)
            elif item.name == "bug":
                raise ZeroDivisionError("a bug")
            elif item.name == "full":
                raise OSError(errno.ENOSPC, "No space left on device")
            elif item.name == "slow":
                for _ in range(20):
                    time.sleep(0.2)
                    progress(0, None)
        print("a library's chatter")
        return [os.getpid() for _ in items]
