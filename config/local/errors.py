"""The one error that running Rankbook locally raises."""


class CannotStart(Exception):
    """Something could not be started. The message is for the user, and says what to do."""
