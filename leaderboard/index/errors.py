class IndexFailure(Exception):
    """The index could not give a verified answer, or could not take a change."""


class Unreachable(IndexFailure):
    """Redis did not answer, or cannot take writes for now. Nothing is known about the data."""


class Full(Unreachable):
    """Redis has reached its memory limit."""


class Lost(IndexFailure):
    """A shard is not what the manifest in hand says. That manifest may simply be out of date."""
