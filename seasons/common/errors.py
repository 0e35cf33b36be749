"""Refusals. Each has a stable code, and a detail that names the field and the cure."""

from typing import Any


class Problem(Exception):
    status = 409

    def __init__(self, code: str, detail: str, *, status: int | None = None, **extra: Any) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.status = status or self.status
        self.extra = extra


class Invalid(Problem):
    status = 400

    def __init__(self, detail: str) -> None:
        super().__init__("invalid", detail)


class NotFound(Problem):
    status = 404


class Gone(Problem):
    status = 410


class Unavailable(Problem):
    status = 503
