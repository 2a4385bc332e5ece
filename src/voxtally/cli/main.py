"""The entry point: finds the subcommand, and turns errors into messages and exit statuses."""

import gc
import io
import os
import sys
from importlib import import_module
from typing import Any

import click

from voxtally import __version__
from voxtally.batch.process_settings import keep_freed_memory, thread_limits
from voxtally.errors import VoxtallyError

_COMMANDS = {
    "classify": "Tell whether the voice in each clip sounds female or male.",
    "segment": "Find when each kind of voice speaks, and for how long.",
    "speakers": "Judge each speaker and cue that a diarizer or subtitles have marked.",
    "label": "Add result columns to a data set's manifest.",
    "split": "Make a subset or a split of a data set.",
    "audit": "Draw excerpts of an archive to check by ear.",
    "stats": "Add up speaking time and share, by group.",
    "frames": "Print the unsmoothed probabilities of every 40 ms.",
    "features": "Print the 20 acoustic features, or MFCC and F0 frames.",
    "train": "Train a tree or a network, or adapt the shipped one.",
    "tune": "Search a decision tree's settings.",
    "evaluate": "Score a model on labelled clips or timelines.",
    "explain": "Show why a model gave its verdict.",
    "plot": "Draw a recording's timeline, probability and pitch.",
    "serve": "Run the web page and the HTTP API.",
    "listen": "Follow live PCM on standard input.",
}
_EXTRA_OF_MODULE = {
    **dict.fromkeys(("torch", "scipy"), "train"),
    **dict.fromkeys(("fastapi", "starlette", "uvicorn", "python_multipart", "pydantic", "anyio"), "web"),
    **dict.fromkeys(("dask", "distributed", "fsspec"), "cluster"),
    **dict.fromkeys(("onnxruntime", "onnx", "huggingface_hub"), "accurate"),
    "matplotlib": "plot",
    "openpyxl": "excel",
    "pyarrow": "parquet",
}


class _LazyGroup(click.Group):
    """Imports only the subcommand that runs, since start-up is most of a short job's time."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"voxtally.cli.{cmd_name}").command if cmd_name in _COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(_COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except VoxtallyError as error:
            from voxtally.cli.options import flag_of

            raise click.ClickException(error.message(flag_of)) from error
        except BrokenPipeError:
            raise  # Click ends quietly.
        except OSError as error:
            where = f"{error.filename}: " if error.filename else ""
            raise click.ClickException(f"{where}{error.strerror or error}") from error
        except ModuleNotFoundError as error:
            if (extra := _EXTRA_OF_MODULE.get((error.name or "").partition(".")[0])) is None:
                raise
            advice = f"This needs the '{extra}' extra. In voxtally's source folder, run: pip install '.[{extra}]'"
            raise click.ClickException(advice) from error


@click.group(cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(__version__, prog_name="voxtally")
def group() -> None:
    """Tell whether a voice sounds female or male, and how long each kind of voice speaks.

    The output says how a voice sounds, not who someone is.
    """
    gc.freeze()  # The subcommand has been imported, and what imports make is never garbage.
    gc.enable()


def main() -> None:
    gc.disable()
    keep_freed_memory()
    os.environ.update(thread_limits())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")
    group(prog_name="voxtally")
