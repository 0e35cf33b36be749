"""Stand-ins for the first release's names that now take other arguments, or that were merged away."""

import inspect
from collections.abc import Callable
from importlib.resources import files
from typing import Any

from scores.corrections import held_results, kinds, parsing
from scores.ledger import decisions, writer
from seasons.common import raw_sql

_PARAMETERS = {"book": "ledger", "terms": "season", "grounds": "justification"}
_SQL_FILES = {
    "open_book": "lock_standings",
    "truth": "recompute_standings",
    "terms": "locked_season",
    "feed": "change_feed",
}


def _with_old_parameters(function: Callable[..., Any], *old: str) -> Callable[..., Any]:
    def call(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **{_PARAMETERS[name] if name in old else name: kwargs[name] for name in kwargs})

    signature, names = inspect.signature(function), {_PARAMETERS[name]: name for name in old}
    renamed = [item.replace(name=names.get(item.name, item.name)) for item in signature.parameters.values()]
    vars(call)["__signature__"] = signature.replace(parameters=renamed)
    return call


def _subclass(current: Any, old: str) -> type:
    return type(current.__name__, (current,), {"__init__": _with_old_parameters(current.__init__, old)})


def _old_attribute(self: object, name: str) -> object:
    return object.__getattribute__(self, _PARAMETERS.get(name, name))


# These are set on the current classes, as Rankbook hands instances of those to an old program.
for _class in (writer.LedgerWriter, decisions.BatchDecider, kinds.CorrectionWriter):
    setattr(_class, "__getattr__", _old_attribute)  # noqa: B010

Book = _subclass(writer.LedgerWriter, "terms")
Desk = _subclass(decisions.BatchDecider, "book")
Effects = _subclass(kinds.CorrectionWriter, "book")
record = _with_old_parameters(decisions.record, "book")
accept = _with_old_parameters(held_results.accept, "grounds")
acceptance = _with_old_parameters(held_results.acceptance, "grounds")
build = _with_old_parameters(parsing.build, "grounds")

DOUBT_SECONDS = 60


def load(package: str, name: str) -> str:
    """A package's SQL files used to lie in one folder. They are now in its subpackages too."""
    for holder in (package, *(f"{package}.{item.name}" for item in files(package).iterdir() if item.is_dir())):
        for current in (name, _SQL_FILES.get(name, name)):
            if files(package).joinpath(*holder.removeprefix(package).split(".")[1:], "sql", f"{current}.sql").is_file():
                return raw_sql.load(holder, current)
    return raw_sql.load(package, name)
