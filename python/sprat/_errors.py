"""What sprat raises, and what it warns with."""

import re
import sys
import warnings
from types import FrameType

from sprat import _core

OPTIONS = _core.option_table()


class Error(ValueError):
    """Bad data, bad options, or a run that could not finish.

    The message names the place and the cause. `hint` says what to do, and may be empty.
    `code` is stable, for programs: `"unusable_target"`. It is empty for most errors.
    """

    def __init__(self, message: str, hint: str = "", code: str = "") -> None:
        super().__init__(message, hint)
        self.message = message
        self.hint = hint
        self.code = code
        self._with_flags = message, hint  # For a node of a cluster, which may serve the command.

    def __str__(self) -> str:
        return f"{self.message} {self.hint}".rstrip()


class SpratWarning(UserWarning):
    """Something that did not stop the work but may make its result wrong.

    `code` is stable, for programs: `"unseen_categories"`.
    """

    def __init__(self, message: str, code: str = "") -> None:
        super().__init__(message)
        self.code = code


_KEYWORDS = {row["flag"]: name for name, row in OPTIONS.items()}
_CHOICES = "|".join(choice for row in OPTIONS.values() for choice in row["choices"])
_CHINESE_STOPS = r"\u3001\u3002\uff08\uff0c\uff1a\uff1b"  # No space follows these.
# Users' text is in double quotes, and is passed over.
_FLAG = (
    rf'"[^"]*"|(?<![^\s{_CHINESE_STOPS}])--(?P<no>no-)?(?P<flag>[a-z]+(?:-[a-z]+)*)(?![\w/]|\.\w)'
    r"(?: (?P<value>'.'|[\d.]*\d(?:e-?\d+)?|[cg]pu|(?:cuda|opencl)(?::\d+)?"
    rf"|(?:{_CHOICES}|K|FILE)\b))?|\b(?P<article>the|these|no) flags(?= )"
)
_COMMANDS = {
    "`sprat inspect`": "sprat.read_csv(...).columns",
    "`sprat predict`": "predict()",
    "`sprat devices`": "sprat.devices()",
}


def in_python(message: str) -> str:
    """The engine's message, with each flag spelled as its keyword."""

    def respell(match: re.Match[str]) -> str:
        flag, value = match["flag"], match["value"]
        if flag is None:
            return f"{match['article']} options" if match["article"] else match[0]
        keyword = _KEYWORDS.get(f"--{flag}", flag.replace("-", "_"))
        if keyword in OPTIONS and OPTIONS[keyword]["type"] == "switch":
            return f"{keyword}={not match['no']}" + ("" if value is None else f" {value}")
        if value is None:
            return f"`{keyword}`"
        return f"{keyword}={value!r}" if value[0].islower() else f"{keyword}={value}"

    for command, call in _COMMANDS.items():
        message = message.replace(command, call)
    return re.sub(_FLAG, respell, message)


def engine_error(message: str, hint: str, code: str) -> Error:
    error = Error(in_python(message), in_python(hint), code)
    error._with_flags = message, hint
    return error


def warn(warning: Warning) -> None:
    """Blames the first caller outside the package."""
    level = 1
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals.get("__name__", "").startswith("sprat."):
        frame = frame.f_back
        level += 1
    warnings.warn(warning, stacklevel=level)
