"""What the routes of one server share."""

from dataclasses import dataclass

from starlette.requests import HTTPConnection

from voxtally.web.jobs import Jobs
from voxtally.web.limits import Limits
from voxtally.web.models import Models


@dataclass(frozen=True, slots=True)
class Service:
    models: Models
    limits: Limits
    jobs: Jobs

    @staticmethod
    def of(connection: HTTPConnection) -> "Service":
        return connection.app.state.service
