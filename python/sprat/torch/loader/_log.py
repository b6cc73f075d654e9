"""The one line in which a loader says what it chose."""

import contextlib
import sys


class Log:
    def __init__(self) -> None:
        self.verbose = True
        self.choice = ""
        self._topic: object = None
        self._notes: set[str] = set()

    def chose(self, choice: str, topic: object = None) -> None:
        """Prints only when the topic differs from the last. Give one where figures always do."""
        topic = choice if topic is None else topic
        if topic != self._topic:
            self._topic, self.choice = topic, choice
            self._print(choice)

    def note(self, note: str) -> None:
        if note not in self._notes:
            self._notes.add(note)
            self._print(note)

    def _print(self, line: str) -> None:
        if self.verbose:
            with contextlib.suppress(AttributeError, OSError, ValueError):  # None, or closed.
                sys.stderr.write(f"sprat loader: {line}\n")


def duration(seconds: float) -> str:
    if seconds >= 1:
        return f"{seconds:.1f} s"
    return f"{seconds * 1e3:.{0 if seconds >= 0.01 else 2}f} ms"
