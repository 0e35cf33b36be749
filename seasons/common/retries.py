"""The one way to try something again."""

from collections.abc import Callable
from itertools import count
from typing import Any, TypeVar

T = TypeVar("T")


def retry(
    attempt: Callable[[], T],
    *,
    on: type[Exception] | tuple[type[Exception], ...],
    times: int | None = None,
    recover: Callable[[Any], object] = lambda error: None,
) -> T:
    """Call `attempt` until it raises none of `on`, at most `times` times. The last error is raised.

    `recover` is given each earlier error. It can wait, repair something, or raise to stop.
    """
    for number in count(1):
        try:
            return attempt()
        except on as error:
            if number == times:
                raise
            recover(error)
    raise AssertionError
