"""What sprat raises, and what it warns with."""

import re
import sys
import warnings
from types import FrameType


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


# Users' text is in double quotes, and is passed over.
_FLAG = (
    r'"[^"]*"|(?<!\S)--(?P<flag>[a-z]+(?:-[a-z]+)*)(?![\w/]|\.\w)'
    r"(?: (?P<value>'.'|[\d.]*\d(?:e-?\d+)?|\w+-first|adam|sgd|[cg]pu|(?:cuda|opencl)(?::\d+)?"
    r"|regression|classification|(?:K|FILE)\b))?"
)
_SWITCHES = {
    "plain": "plain=True",
    "header": "header=True",
    "no-header": "header=False",
    "no-shuffle": "shuffle=False",
    "importance": "importance=True",
}
_COMMANDS = {
    "`sprat inspect`": "sprat.read_csv(...).columns",
    "`sprat predict`": "predict()",
    "`sprat devices`": "sprat.devices()",
    "give no flags": "give no options",
    "the data and the flags": "the data and the options",
}


def in_python(message: str) -> str:
    """The engine's message, with each flag spelled as its keyword."""

    def respell(match: re.Match[str]) -> str:
        flag, value = match["flag"], match["value"]
        if flag is None:
            return match[0]
        if flag in _SWITCHES:
            return match[0].replace(f"--{flag}", _SWITCHES[flag])
        keyword = "ray_address" if flag == "ray" else flag.replace("-", "_")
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
