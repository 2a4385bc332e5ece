"""The ASGI application."""

from collections.abc import Iterable

from fastapi import FastAPI

from voxtally import __version__
from voxtally.models.loading import ModelChoice
from voxtally.web import exports, live, pages, recordings, status, viewing
from voxtally.web.access import Access
from voxtally.web.admission import Admission
from voxtally.web.jobs import Jobs
from voxtally.web.limits import Limits
from voxtally.web.models import Models
from voxtally.web.reference import complete_reference
from voxtally.web.refusals import REFUSED_ERRORS, Refusal, refuse
from voxtally.web.service import Service

_DESCRIPTION = (
    "Tell whether a voice sounds female or male, and how long each kind of voice speaks. "
    "The answers say how a voice sounds, not who someone is. Times are in seconds, and pitch is in Hz."
)


def create_app(
    model: ModelChoice = None,
    *,
    token: str | None = None,
    host_names: Iterable[str] = (),
    limits: Limits = Limits(),  # noqa: B008
) -> FastAPI:
    """The page and the API. `host_names` are the names, beside loopback's, under which clients may reach it."""
    app = FastAPI(
        title="voxtally",
        version=__version__,
        description=_DESCRIPTION,
        docs_url=None,  # FastAPI's own pages load their scripts from another site.
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        # The defaults would let one request hold a thousand parts of 1 MB in memory.
        form_limits={"max_files": 4, "max_fields": 20, "max_part_size": 1024},
        exception_handlers=dict.fromkeys(REFUSED_ERRORS, refuse),
        responses={"4XX": {"model": Refusal, "description": "Bad input, or input past a limit."}},
    )
    app.state.service = Service(Models(model), limits, Jobs(limits))
    for group in (recordings, exports, viewing, status, live, pages):
        app.include_router(group.router)
    complete_reference(app, limits, has_token=bool(token))
    app.add_middleware(Admission, limits=limits)
    app.add_middleware(Access, token=token, host_names=host_names)
    return app
