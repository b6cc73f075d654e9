"""The doctor for a block of code, or a notebook's cell."""

import argparse
import ast
import importlib
import json
import os
import shlex
import sys
import warnings
from functools import cached_property
from pathlib import Path
from types import TracebackType
from typing import Any, Literal, NoReturn

from sprat import _core
from sprat._errors import Error, SpratWarning

_PROBE = "_sprat_probe"
_Path = str | os.PathLike[str]


class Diagnosis:
    """What `sprat.doctor()` found. It is filled in when the block ends."""

    def __init__(self, save: _Path | None, report: _Path | None, lang: str | None, quiet: bool):
        if lang not in (None, "en", "zh"):
            raise ValueError(f'lang must be "en" or "zh", but is {lang!r}')
        self._outputs = {"save": save, "report": report}
        self._lang, self._quiet = lang, quiet
        self._run: _core.DoctorRun | None = None
        self._watch: _core.BlockWatch | None = None
        self._idle_entries = 0

    @property
    def findings(self) -> list[dict[str, Any]]:
        """The worst first, each with the keys that it has in a saved run."""
        return list(self._saved["findings"])

    @property
    def hot_lines(self) -> list[dict[str, Any]]:
        """The largest first, each with its `file`, `line` and `share` of the loop."""
        return list(self._saved["hot_lines"])

    def save(self, path: _Path) -> None:
        """Writes the run, for `sprat doctor --replay` and `--compare`, and for speedscope."""
        _core.check_doctor_paths(os.fsencode(path), None)
        self._finished().write_json(os.fsencode(path))

    def report(self, path: _Path) -> None:
        """Writes an HTML page, with the annotated source and a flame graph."""
        _core.check_doctor_paths(None, os.fsencode(path))
        self._finished().write_html(os.fsencode(path))

    def __repr__(self) -> str:
        return self._run.text().strip() if self._run else "<sprat.Diagnosis, not finished>"

    @cached_property
    def _saved(self) -> dict[str, Any]:
        return dict(json.loads(self._finished().json()))

    def _finished(self) -> _core.DoctorRun:
        if self._run is None:
            raise Error(
                "there is no diagnosis until a block of `with sprat.doctor():` has been watched."
            )
        return self._run

    def __enter__(self) -> "Diagnosis":
        if _PROBE in sys.modules:
            message = "the doctor is watching this process already, so this block gets no report."
            warnings.warn(message, SpratWarning, stacklevel=2)
            self._idle_entries += 1
            return self
        # The block may change the folder.
        self._paths = {
            name: None if path is None else os.fsencode(Path(path).absolute())
            for name, path in self._outputs.items()
        }
        _core.check_doctor_paths(**self._paths)
        vars(self).pop("_saved", None)
        self._run, self._process = None, os.getpid()
        self._watch = watch = _core.BlockWatch()
        self._variables = {name: os.fsdecode(each) for name, each in watch.variables().items()}
        self._before = {name: os.environ.get(name) for name in self._variables}
        os.environ.update(self._variables)
        folder = os.fsdecode(watch.folder())
        sys.path.insert(0, folder)
        try:
            self._boot = importlib.import_module(f"{_PROBE}.boot")
            self._boot.start(folder)
        except BaseException:
            self._leave()
            raise
        finally:
            sys.path.remove(folder)
        return self

    def _leave(self) -> None:
        for name, value in self._before.items():
            if os.environ.get(name) != self._variables[name]:
                continue  # The block has set it.
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value
        for name in [name for name in sys.modules if name.partition(".")[0] == _PROBE]:
            del sys.modules[name]
        self._watch = None

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        trace: TracebackType | None,
    ) -> None:
        if self._idle_entries:
            self._idle_entries -= 1
            return
        if self._watch is None or os.getpid() != self._process:  # A fork leaves the block too.
            return
        failure = error if isinstance(error, Exception) else None  # Not an interrupt.
        try:
            self._boot.stop(failure)
            self._run = self._watch.finish(
                failure is not None, kind is KeyboardInterrupt, self._lang
            )
        finally:
            self._leave()
        if not self._quiet:
            print(
                self._run.text(),
                end="",
                file=sys.stdout if notebook_shell() else sys.stderr,
                flush=True,
            )
        for name, path in self._paths.items():
            if path is not None:
                getattr(self, name)(path)


def doctor(
    *,
    save: _Path | None = None,
    report: _Path | None = None,
    lang: Literal["en", "zh"] | None = None,
    quiet: bool = False,
) -> Diagnosis:
    """Watches a block of code as `sprat doctor` watches a command, and says why it is slow.

        with sprat.doctor() as diagnosis:
            train(model)

    The report is printed when the block ends, even by an error or an interrupt.

    Args:
        save: Where to write the run as JSON.
        report: Where to write an HTML page.
        lang: English or Chinese. By default the locale's.
        quiet: Print nothing.
    """
    return Diagnosis(save, report, lang, quiet)


def notebook_shell() -> Any:
    return getattr(sys.modules.get("IPython"), "get_ipython", lambda: None)()


class _MagicParser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        from IPython.core.error import UsageError

        raise UsageError(f"{message}\n{self.format_usage().strip()}")


def _run_cell(line: str, cell: str) -> object:
    """%%doctor [--save FILE.json] [--report FILE.html] [--lang en|zh] [-q]

    Runs the cell, and says why it is slow.
    """
    parser = _MagicParser(prog="%%doctor", add_help=False)
    parser.add_argument("--save", metavar="FILE.json")
    parser.add_argument("--report", metavar="FILE.html")
    parser.add_argument("--lang", choices=["en", "zh"])
    parser.add_argument("-q", "--quiet", action="store_true")
    # Backslashes stay, for they are in Windows's paths.
    words = [word.strip("\"'") for word in shlex.split(line, posix=False)]
    options = vars(parser.parse_args(words))

    shell = notebook_shell()
    # The lines keep their numbers, unless another magic has to come first.
    text = cell if cell.lstrip().startswith("%%") else "# %%doctor\n" + cell
    source = shell.transform_cell(text)
    number = len(shell.history_manager.input_hist_raw) - 1
    name = shell.compile.cache(source, number, raw_code=text)
    tree = ast.parse(source, name)
    last = tree.body[-1] if tree.body and not source.rstrip().endswith(";") else None
    shown = None
    if isinstance(last, ast.Expr):
        tree.body.pop()
        shown = compile(ast.Expression(last.value), name, "eval")
    code = compile(tree, name, "exec")
    with doctor(**options):
        exec(code, shell.user_global_ns, shell.user_ns)
        return eval(shown, shell.user_global_ns, shell.user_ns) if shown else None


def load_ipython_extension(shell: Any) -> None:
    """For `%load_ext sprat`."""
    shell.register_magic_function(_run_cell, "cell", "doctor")
