"""The errors that Rankbook reports to a caller. Each has a stable code, and says what to do about it."""

from typing import Any, Self


class Problem(Exception):
    """`detail` is the whole sentence that a caller reads: the field at fault, if there is one, and the `message`."""

    status = 409

    def __init__(self, code: str, detail: str, *, status: int | None = None, field: str = "", **extra: Any) -> None:
        self.code = code
        self.field = field
        self.message = detail
        self.detail = f"{field}: {detail}" if field else detail
        self.status = status or self.status
        self.extra = extra
        super().__init__(self.detail)

    def detached(self) -> Self:
        """Without its traceback, whose frames would keep a whole batch in memory until a garbage collection."""
        self.__traceback__ = self.__context__ = None
        return self


class Invalid(Problem):
    status = 400

    def __init__(self, detail: str, *, field: str = "") -> None:
        super().__init__("invalid", detail, field=field)


class NotFound(Problem):
    status = 404


class Gone(Problem):
    status = 410


class Unavailable(Problem):
    status = 503


class WouldWait(Unavailable):
    """The outcome of a request that would hold up the others in its batch. It is then tried again alone."""

    def __init__(self) -> None:
        super().__init__("database_busy", "Another write holds this player. Send the same request again.")
