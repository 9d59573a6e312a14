"""The exceptions that moiety raises."""


class InputError(ValueError):
    """A graph, file or argument cannot be used. The message names the cause.

    A message cites a keyword in backquotes, as `directed=`, so that the command can show its option.
    """


class ConvergenceError(RuntimeError):
    """An iteration could not reach its tolerance."""
