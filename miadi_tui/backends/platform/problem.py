"""The one error type that reaches the user: a cause, and the step that fixes it."""

from __future__ import annotations

TYPE_CHECKING = False  # hooks import this
if TYPE_CHECKING:
    from collections.abc import Callable

_listeners: list[tuple[Callable[[Problem], object], set[str]]] = []


class Problem(Exception):
    def __init__(self, cause: str, fix: str = "", *, exit_code: int = 1) -> None:
        super().__init__(f"{cause.rstrip('.')}. {fix}" if fix else cause)
        self.cause = cause
        self.fix = fix
        self.exit_code = exit_code


def damaged(path: str, why: object = "") -> Problem:
    return Problem(f"{path} is damaged" + (f" ({why})" if why else ""), "Repair it, or move it aside.")


def explain(error: BaseException) -> str:
    """Any error as a message, with no traceback."""
    if isinstance(error, Problem):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return f"{type(error).__name__}: {error}"


def mention(problem: Problem) -> None:
    """For a problem that we go on in spite of, such as a mistaken setting. Each listener hears of it once."""
    for listener, heard in _listeners:
        if str(problem) not in heard:
            heard.add(str(problem))
            listener(problem)


def on_mention(listener: Callable[[Problem], object]) -> None:
    _listeners.append((listener, set()))
