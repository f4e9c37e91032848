"""The one error that set-up raises."""


class SetupError(RuntimeError):
    """An environment cannot be built. The message gives the cause and the remedy."""
