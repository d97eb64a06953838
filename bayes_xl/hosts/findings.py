"""What `bayes-xl doctor` reports."""

from bayes_xl.immutable import immutable


@immutable
class Finding:
    """One check. `what` states what was found, and `remedy` what to do when it isn't ok."""

    ok: bool
    what: str
    remedy: str = ""
    skipped: bool = False  # nothing was done, for the reason in `what`


class SkippedError(Exception):
    """A host doesn't apply to this machine or user. The text says why."""
