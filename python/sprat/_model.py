"""Using a model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from sprat import _core
from sprat._carried import carried_array
from sprat._devices import show_engine_the_wheels
from sprat._errors import Error
from sprat._frames import as_source
from sprat._options import (
    EvaluateOptions,
    Options,
    as_list,
    encode_path,
    existing_path,
    for_engine,
    in_language,
    spelled,
)
from sprat._rows import Rows
from sprat._watch import Watch

if TYPE_CHECKING:
    from collections.abc import Mapping

    from numpy.typing import NDArray
    from typing_extensions import Unpack

    from sprat._options import Columns, Language, Path
    from sprat.torch.engine import TorchModel


def from_json(text: str) -> dict[str, Any]:
    import json

    result: dict[str, Any] = json.loads(text)
    return result


def _typed_labels(labels: list[str]) -> NDArray[Any]:
    """Booleans, integers or floats, if that is how Python would spell each of them."""
    if labels == ["False", "True"]:
        return np.array([False, True])
    try:
        if all(str(int(label)) == label for label in labels):
            return np.array([int(label) for label in labels], np.int64)
    except OverflowError:
        return np.array([int(label) for label in labels], object)
    except ValueError:
        pass
    try:
        numbers = [float(label) for label in labels]
    except ValueError:
        return np.array(labels, object)
    spelled_so = all(
        str(number) in (label, f"{label}.0") for number, label in zip(numbers, labels, strict=True)
    )
    usable = spelled_so and len(set(numbers)) == len(labels) and np.isfinite(numbers).all()
    return np.array(numbers) if usable else np.array(labels, object)


class Model:
    """A trained model, from `train`, `tune` or `load`. It never changes, so threads may share it.

    Its methods take paths or a table in memory. Those that predict also take a single row, such as
    a dict or a named tuple, which counts as a table of one. Columns are matched by name, in any
    order, or by position if they have no names. The target may be absent, except for `evaluate`.

    Attributes:
        report: How training went, with the keys of `sprat train --json` or `sprat tune --json`,
            and `notes`: the decisions that were made. None for a model that was loaded from a file.
        out_of_fold: If `train` was asked for them, those predictions, as `predict_table` would
            give them. A row that no fold scored has NaN, or None for a label.
    """

    def __init__(self, engine: _core.Model, report: dict[str, Any] | None = None) -> None:
        if not isinstance(engine, _core.Model):
            raise TypeError("a Model comes from sprat.train, sprat.tune or sprat.load.")
        self.report = report
        self.out_of_fold: dict[str, NDArray[Any]] | None = None
        self._engine = engine
        self._summary = self.summary()
        self._labels = _typed_labels(self._summary["labels"])
        self._rows = Rows(engine, self._summary)

    def __getstate__(self) -> dict[str, Any]:
        # The model file's bytes, which every later version reads.
        return {
            "file": self._engine.to_bytes(),
            "report": self.report,
            "out_of_fold": self.out_of_fold,
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        Model.__init__(self, _core.Model.from_bytes(state["file"]), state["report"])
        self.out_of_fold = state.get("out_of_fold")

    def __repr__(self) -> str:
        about = self._summary
        members = f"{about['members']} × " if about["members"] > 1 else ""
        network = f"{members}{'-'.join(map(str, about['widths']))} {about['activation']}"
        if len(about["bags"]) > 1:
            network = f"{about['members']} networks in {len(about['bags'])} bags"
        return f"<sprat.Model: {self.task} of {self.target!r}, {network}, {about['rows']:,} rows>"

    @property
    def task(self) -> Literal["classification", "regression"]:
        return "regression" if self._summary["task"] == "regression" else "classification"

    @property
    def target(self) -> str:
        return str(self._summary["target"])

    @property
    def labels(self) -> NDArray[Any]:
        """The classes, in the order of `predict_proba`'s columns. Empty for regression."""
        return self._labels.copy()

    @property
    def features(self) -> list[str]:
        """The columns that the model uses."""
        return [column["name"] for column in self._summary["columns"] if column["used"]]

    @property
    def threshold(self) -> float | None:
        """The probability from which the positive label is predicted. None: the likeliest is."""
        threshold: float | None = self._summary["threshold"]
        return threshold

    def summary(self) -> dict[str, Any]:
        """The columns and the network, with the keys of `sprat inspect MODEL --json`."""
        summary = from_json(self._engine.summary())
        del summary["warnings"]
        return summary

    def predict(
        self, data: Any, *, with_: Columns | None = None, **options: Unpack[Options]
    ) -> Any:
        """An array of each row's value or label. `threshold` overrides the model's.

        With `with_`, `interval` or `explain`, it returns what `predict_table` does.
        """
        if with_ is not None or options.get("interval") is not None or options.get("explain"):
            return self.predict_table(data, with_=with_, **options)
        values = self._values("predict", data, options)
        if values.shape[1] == 1:
            return values[:, 0]
        return self._labels[self._decide(values, options.get("threshold"))]

    def predict_proba(self, data: Any, **options: Unpack[Options]) -> NDArray[np.float64]:
        """For each row, the probability of each of `labels`."""
        if not len(self._labels):
            raise Error("this is a regression model, so it has no probabilities.", "Use predict().")
        if options.get("explain"):
            raise Error("predict_proba() gives only probabilities.", "Use predict_table().")
        return self._values("predict_proba", data, options)

    def predict_table(
        self,
        data: Any,
        *,
        with_: Columns | None = None,
        output: Path | None = None,
        raw_labels: bool = False,
        **options: Unpack[Options],
    ) -> dict[str, NDArray[Any]]:
        """The columns that `sprat predict` writes, by name. `pandas.DataFrame` takes the result.

        Args:
            with_: Columns of `data` to put first: as they are spelt, or in their own type.
            output: A file to write the columns to as well, in the format that its name ends in.
            raw_labels: In a CSV file, do not escape text that a spreadsheet would run.
            **options: `interval=0.9` adds `lower` and `upper` to a regression. `explain=True` adds
                `base`, and `contribution_COLUMN` for each of `features`. Those add up to the
                value, or to the probability of the positive label, or else of the predicted one.
        """
        source, checked, watch = _arguments(
            "predict_table", self._rows.as_table(data, True), options
        )
        if with_ is not None:
            checked["with_"] = [spelled(name) for name in as_list(with_)]
        if output is not None:
            checked |= {"output": encode_path(output), "raw_labels": bool(raw_labels)}
        values, lower, upper, base, contributions, carried = self._engine.predict(
            source, checked, watch
        )
        table = {name: carried_array(kind, cells) for name, kind, cells in carried}
        table |= self._as_table(values, self._decide(values, options.get("threshold")))
        if options.get("interval") is not None:
            table |= {"lower": lower[:, 0], "upper": upper[:, 0]}
        if options.get("explain"):
            table["base"] = base[:, 0]
            for name, column in zip(self.features, contributions.T, strict=True):
                table[f"contribution_{name}"] = column
        return table

    def _values(self, function: str, data: Any, options: Mapping[str, Any]) -> NDArray[np.float64]:
        at_once = not options or _leave_a_row_alone(options)
        if at_once and (values := self._rows.predict(data, "data")) is not None:
            return values
        table = self._rows.as_table(data, True)
        if (
            at_once
            and table is not data
            and (values := self._rows.predict(table, "data")) is not None
        ):
            return values
        return self._engine.predict(*_arguments(function, table, options))[0]

    def _decide(
        self, values: NDArray[np.float64], threshold: float | None = None
    ) -> NDArray[np.intp]:
        """The index of each row's label."""
        threshold = self.threshold if threshold is None else threshold
        if threshold is None:
            return np.asarray(values.argmax(axis=1))
        positive = self._summary["labels"].index(self._summary["positive"])
        return np.asarray(np.where(values[:, positive] >= threshold, positive, 1 - positive))

    def _as_table(
        self, values: NDArray[np.float64], classes: NDArray[Any]
    ) -> dict[str, NDArray[Any]]:
        if values.shape[1] == 1:
            return {"prediction": values[:, 0]}
        labels = self._labels
        if (classes >= len(labels)).any():
            labels = np.array([*labels.tolist(), None], object)
        table = {"prediction": labels[np.minimum(classes, len(self._labels))]}
        for label, column in zip(self._summary["labels"], values.T, strict=True):
            table[f"probability_{label}"] = column
        return table

    def evaluate(self, data: Any, **options: Unpack[EvaluateOptions]) -> dict[str, Any]:
        """`rows`, the scores, and those of a constant, with the keys of `sprat evaluate --json`.

        A score that the rows leave undefined, as a single class does the AUC, is NaN.

        Args:
            **options: `importance=True` adds `importance`: what is lost when each column is
                shuffled, `repeats` times, among a `sample` of rows. `explain=True` adds `effects`:
                what each column adds to the predictions. `report` names a page to write, with
                plots of those and of the errors.
        """
        source, checked, watch = _arguments(
            "evaluate", self._rows.as_table(data, False), options, EvaluateOptions
        )
        if not checked.get("importance") and (needless := checked.keys() & {"repeats", "sample"}):
            raise Error(f"`{min(needless)}` is for importance.", "Add importance=True.")
        result = from_json(_core.assess(self._engine, source, checked, watch))
        del result["warnings"]
        return {key: float("nan") if value is None else value for key, value in result.items()}

    def save(self, path: Path, *, lang: Language | None = None) -> None:
        """Writes a file for `sprat.load` and the command. It appears whole or not at all."""
        in_language(lang, lambda: self._engine.save(encode_path(path)))

    def export_onnx(self, path: Path, *, lang: Language | None = None) -> None:
        """Writes a graph that holds the encodings and all members, and runs without sprat.

        It cannot cut text into n-grams. `onnx_inputs` does that, and a warning says so.
        """
        in_language(lang, lambda: self._engine.export_onnx(encode_path(path)))
        for warning in from_json(in_language(lang, self._engine.export_summary))["warnings"]:
            Watch().warning(warning["code"], warning["message"])

    def onnx_inputs(self, data: Any, **options: Unpack[Options]) -> dict[str, NDArray[Any]]:
        """A table as the exported graph takes it: `session.run(None, model.onnx_inputs(data))`."""
        return self._graph_inputs("onnx_inputs", data, options, spelled=True)

    def to_torch(self) -> TorchModel:
        """A `torch.nn.Module` with a copy of the weights, the encodings and all members."""
        from sprat.torch.engine import TorchModel

        return TorchModel(self._engine, self._labels.tolist(), self._graph_inputs)

    def _graph_inputs(
        self, function: str, data: Any, options: Mapping[str, Any], spelled: bool
    ) -> dict[str, NDArray[Any]]:
        """Categories are `spelled` as in training, or else are indices into its levels."""
        about = from_json(self._engine.export_summary())
        numbers, categories, ngrams = self._engine.read_inputs(*_arguments(function, data, options))
        inputs: dict[str, NDArray[Any]] = {}
        if about["numbers"]:
            with np.errstate(over="ignore"):
                narrowed = numbers.astype(about["number_type"], copy=False)
            if np.isinf(narrowed).any():  # The graph would take it for missing.
                row, column = np.argwhere(np.isinf(narrowed))[0]
                raise Error(
                    f"row {row} (from 0): {numbers[row, column]} in column "
                    f"{about['numbers'][column]!r} is too large for the graph's float32."
                )
            inputs["numbers"] = narrowed
        columns = []
        for codes, spellings, levels in categories:
            entries = (
                np.array([*spellings, ""], object) if spelled else np.array([*levels, -1], "i8")
            )
            columns.append(entries[codes])
        if columns:
            inputs["categories"] = np.stack(columns, axis=1)
        if about["texts"]:
            inputs["ngrams"] = ngrams
        return inputs


def _leave_a_row_alone(options: Mapping[str, Any]) -> bool:
    """Whether they are valid, and make no difference to a single row."""
    return all(
        (name == "threads" and type(value) is int and 1 <= value <= 1024)
        or (name == "device" and value in ("auto", "cpu"))
        for name, value in options.items()
    )


def _arguments(
    function: str, data: Any, options: Mapping[str, Any], known: type = Options
) -> tuple[_core.Source, dict[str, Any], Watch]:
    checked = for_engine(function, options, known.__annotations__)
    show_engine_the_wheels()
    return as_source(data), checked, Watch()


def load(path: Path, *, lang: Language | None = None) -> Model:
    """Opens a model file. That runs no code from it."""
    return Model(in_language(lang, lambda: _core.Model.load(existing_path(path))))
