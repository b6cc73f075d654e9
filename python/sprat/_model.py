"""Using a model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from sprat import _core
from sprat._devices import show_engine_the_wheels
from sprat._errors import Error
from sprat._frames import as_source
from sprat._options import (
    EvaluateOptions,
    Options,
    encode_path,
    existing_path,
    for_engine,
    in_language,
)
from sprat._watch import Watch

if TYPE_CHECKING:
    from collections.abc import Mapping

    from numpy.typing import NDArray
    from typing_extensions import Unpack

    from sprat._options import Language, Path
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

    Its methods take a path or a table in memory. Columns are matched by name, in any order, or by
    position if they have no names. The target may be absent, except for `evaluate`.

    Attributes:
        report: How training went, with the keys of `sprat train --json` or `sprat tune --json`,
            and `notes`: the decisions that were made. None for a model that was loaded from a file.
    """

    def __init__(self, engine: _core.Model, report: dict[str, Any] | None = None) -> None:
        if not isinstance(engine, _core.Model):
            raise TypeError("a Model comes from sprat.train, sprat.tune or sprat.load.")
        self.report = report
        self._engine = engine
        self._summary = self.summary()
        self._labels = _typed_labels(self._summary["labels"])

    def __getstate__(self) -> dict[str, Any]:
        # The model file's bytes, which every later version reads.
        return {"file": self._engine.to_bytes(), "report": self.report}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Model.__init__(self, _core.Model.from_bytes(state["file"]), state["report"])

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

    def summary(self) -> dict[str, Any]:
        """The columns and the network, with the keys of `sprat inspect MODEL --json`."""
        summary = from_json(self._engine.summary())
        del summary["warnings"]
        return summary

    def predict(self, data: Any, **options: Unpack[Options]) -> NDArray[Any]:
        """Each row's value, or its most likely label."""
        values = self._engine.predict(*_arguments("predict", data, options))
        result: NDArray[Any] = (
            values[:, 0] if self.task == "regression" else self._labels[values.argmax(axis=1)]
        )
        return result

    def predict_proba(self, data: Any, **options: Unpack[Options]) -> NDArray[np.float64]:
        """For each row, the probability of each of `labels`."""
        if self.task == "regression":
            raise Error("this is a regression model, so it has no probabilities.", "Use predict().")
        return self._engine.predict(*_arguments("predict_proba", data, options))

    def evaluate(self, data: Any, **options: Unpack[EvaluateOptions]) -> dict[str, Any]:
        """`rows`, then `log_loss`, `accuracy` and `auc`, or `rmse`, `mae` and `r2`.

        A score that the rows leave undefined, as a single class does the AUC, is NaN.

        Args:
            **options: `importance=True` adds `importance`: what is lost when each column is
                shuffled, `repeats` times, among a `sample` of rows. `report` names a page to write,
                with plots of the errors.
        """
        source, checked, watch = _arguments("evaluate", data, options, EvaluateOptions)
        importance = checked.get("importance", False)
        if not importance and (needless := checked.keys() & {"repeats", "sample"}):
            raise Error(f"`{min(needless)}` is for importance.", "Add importance=True.")
        if not importance and "report" not in checked:
            rows, scores = self._engine.evaluate(source, checked, watch)
            return {"rows": rows, **scores}
        rows, scores, text = _core.assess(self._engine, source, checked, watch)
        extra = {"importance": from_json(text)["importance"]} if importance else {}
        return {"rows": rows, **scores, **extra}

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


def _arguments(
    function: str, data: Any, options: Mapping[str, Any], known: type = Options
) -> tuple[_core.Source, dict[str, Any], Watch]:
    checked = for_engine(function, options, known.__annotations__)
    show_engine_the_wheels()
    return as_source(data), checked, Watch()


def load(path: Path, *, lang: Language | None = None) -> Model:
    """Opens a model file. That runs no code from it."""
    return Model(in_language(lang, lambda: _core.Model.load(existing_path(path))))
