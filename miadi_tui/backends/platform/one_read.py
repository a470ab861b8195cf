"""What a read of many agents asks once. The next read asks again, however soon, so it misses no change."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from typing import Any, ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")

_answers: ContextVar[dict[Hashable, Any]] = ContextVar("answers")


@contextmanager
def one_read() -> Iterator[None]:
    before = _answers.set(_answers.get({}))
    try:
        yield
    finally:
        _answers.reset(before)


def once_a_read(ask: Callable[P, T]) -> Callable[P, T]:
    @wraps(ask)
    def answer(*args: P.args, **kwargs: P.kwargs) -> T:
        answers, question = _answers.get({}), (ask, args, *kwargs.items())
        if question not in answers:
            answers[question] = ask(*args, **kwargs)
        return answers[question]  # type: ignore[no-any-return]

    return answer
