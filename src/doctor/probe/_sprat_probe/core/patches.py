"""Changes to other modules' functions, which can all be taken back."""

from __future__ import annotations

import functools
from typing import Any, Callable

ABSENT = object()
made: list[tuple[Any, str, Any, Any]] = []


def replace(owner: Any, name: str, value: Any) -> None:
    made.append((owner, name, vars(owner).get(name, ABSENT), value))
    setattr(owner, name, value)


def restore(owner: Any, name: str, plain: Any) -> None:
    if plain is ABSENT:
        delattr(owner, name)
    else:
        setattr(owner, name, plain)


def undo_all() -> None:
    """One that something else has wrapped in turn stays, and only calls what it wraps."""
    while made:
        owner, name, plain, value = made.pop()
        if vars(owner).get(name) is value:
            restore(owner, name, plain)


def hide_frame(error: BaseException) -> None:
    """Takes the hook that caught `error` out of its traceback. It works from Python 3.11."""
    if error.__traceback__ is not None:
        error.__traceback__ = error.__traceback__.tb_next


def wrap(owner: Any, name: str, after: Callable[[Any, Any], None], before: Any = None) -> None:
    """`after` gets the first argument, which for a method is the object, and the result. With
    `before` it gets what that made of the argument, and is not called if that was None."""
    plain = getattr(owner, name)

    @functools.wraps(plain)
    def call(*arguments: Any, **keywords: Any) -> Any:
        first = arguments[0] if arguments else next(iter(keywords.values()), None)
        subject = before(first) if before else first
        try:
            result = plain(*arguments, **keywords)
        except BaseException as error:
            hide_frame(error)
            raise
        if subject is not None:
            after(subject, result)
        return result

    replace(owner, name, call)
