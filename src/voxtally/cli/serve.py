"""`voxtally serve`."""

import logging
import os
import secrets
import socket
import threading
import webbrowser
from contextlib import suppress
from urllib.parse import quote

import click

from voxtally.cli import options
from voxtally.web.limits import Limits

_DEFAULT = Limits()
_SHORTEST_TOKEN = 8


@click.command("serve")
@click.option("--host", default="127.0.0.1", help="Address to listen on. Any but loopback needs a token.")
@click.option("--port", type=click.IntRange(0, 65535), default=8000, help="0 picks a free port.")
@click.option("--open", "open_page", is_flag=True, help="Open the page in the browser.")
@click.option("--token", envvar="VOXTALLY_TOKEN", show_envvar=True, help="A secret that clients must send.")
@click.option("--allow-host", multiple=True, metavar="NAME", help="Another name for this server. Needs a token.")
@click.option("--max-upload", metavar="MB", type=click.IntRange(1), default=_DEFAULT.upload_mb, help="Largest upload.")
@click.option("--jobs", "-j", type=click.IntRange(1), default=_DEFAULT.jobs, help="Recordings to analyse at once.")
@options.model
def command(
    host: str,
    port: int,
    open_page: bool,
    token: str | None,
    allow_host: tuple[str, ...],
    max_upload: int,
    jobs: int,
    model: str,
) -> None:
    """Run the web page and the HTTP API, until Ctrl-C."""
    from voxtally.web.access import is_loopback
    from voxtally.web.app import create_app
    from voxtally.web.server import Server, listen_on

    if not token and (allow_host or not is_loopback(host)):
        example = secrets.token_hex(16)
        raise click.UsageError(f"Serving beyond this computer needs a token. Add, for example: --token {example}")
    if token and (len(token) < _SHORTEST_TOKEN or not all("!" <= character <= "~" for character in token)):
        raise click.UsageError(f"The token must be {_SHORTEST_TOKEN} or more ASCII characters, with no spaces.")

    limits = Limits(upload_mb=max_upload, jobs=jobs)
    names = [*allow_host] if is_loopback(host) else [*allow_host, host, socket.gethostname()]
    server = Server(create_app(model, token=token, host_names=names, limits=limits), limits)
    try:
        listener = listen_on(host, port)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        raise click.ClickException(f"Cannot listen on {host}, port {port}: {cause}. See --host and --port.") from error

    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)  # The client is told of its own bad form.
    address = _address(host, listener.getsockname()[1])
    with listener, suppress(KeyboardInterrupt):
        click.echo(f"voxtally is at {address} (Ctrl-C stops it)", err=True)
        if open_page:
            page = f"{address}#token={quote(token, safe='')}" if token else address
            threading.Thread(target=webbrowser.open, args=[page], daemon=True).start()
        server.run([listener])


def _address(host: str, port: int) -> str:
    host = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
