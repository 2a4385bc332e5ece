"""What the routes of one server share."""

from dataclasses import dataclass

from starlette.requests import HTTPConnection

from voxtally.models.base import Model
from voxtally.web.jobs import Jobs
from voxtally.web.limits import Limits


@dataclass(frozen=True, slots=True)
class Service:
    model: Model
    limits: Limits
    jobs: Jobs

    @staticmethod
    def of(connection: HTTPConnection) -> "Service":
        return connection.app.state.service
