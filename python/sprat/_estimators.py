"""Classifier and Regressor."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import numpy as np

from sprat import _core
from sprat._columns import add_codes, is_a
from sprat._devices import show_engine_the_wheels
from sprat._errors import OPTIONS, Error
from sprat._estimator_base import Conventions, with_options
from sprat._frames import as_frame
from sprat._model import Model
from sprat._options import (
    ClassifierOptions,
    RegressorOptions,
    as_list,
    encodable,
    for_engine,
    spelled,
    suggestion,
)
from sprat._table import Table
from sprat._targets import as_labels, as_quantities, find_classes
from sprat._training import as_weights, fit, for_training, interruptible
from sprat._watch import Watch

if TYPE_CHECKING:
    from collections.abc import Iterable

    from numpy.typing import NDArray
    from typing_extensions import Self, Unpack

_COLUMN_LISTS = [name for name, row in OPTIONS.items() if row["type"] == "columns"]
_SINGLE_COLUMNS = [
    name for name in RegressorOptions.__annotations__ if OPTIONS[name]["type"] == "column"
]


def _seed(random_state: Any) -> Any:
    if isinstance(random_state, int | np.integer) and random_state >= 0:
        return random_state
    if random_state is None:
        return np.random.randint(2**31)
    if isinstance(random_state, np.random.RandomState):
        return random_state.randint(2**31)
    if isinstance(random_state, np.random.Generator):
        return random_state.integers(2**31)
    raise Error(
        "`random_state` takes a whole number from 0, a NumPy generator or None, "
        f"not {random_state!r}."
    )


def _threads(n_jobs: Any) -> int | None:
    if n_jobs is None:
        # joblib sets this in its workers, to each one's share of the cores.
        share = os.environ.get("OMP_NUM_THREADS", "")
        is_set = share.isdecimal() and int(share) > 0
        return min(int(share), _core.usable_cores()) if is_set else None
    if not isinstance(n_jobs, int | np.integer) or n_jobs == 0 or n_jobs > 1024:
        raise Error(f"`n_jobs` takes up to 1024 threads, or -1 for all cores, not {n_jobs!r}.")
    return int(n_jobs) if n_jobs > 0 else max(_core.usable_cores() + 1 + int(n_jobs), 1)


def _has_string_names(X: Any, frame: _core.Frame) -> bool:
    if is_a(X, "pandas", "DataFrame"):
        return all(isinstance(name, str) for name in X.columns)
    return frame.has_names


def _find_column(column: Any, keyword: str, names: list[str], labels: list[Any]) -> str:
    """From a name, one of pandas' `labels` or an index from 0, to what the engine looks up."""
    trimmed = [name.strip() for name in names]
    if isinstance(column, str):
        index = trimmed.index(column.strip()) if column.strip() in trimmed else None
    elif isinstance(column, bool | np.bool_):
        index = None
    elif column in labels:
        index = labels.index(column)
    else:
        is_index = isinstance(column, int | np.integer) and -len(names) <= column < len(names)
        index = int(column) % len(names) if is_index else None
    if index is None:
        hint = suggestion(column, trimmed) if isinstance(column, str) else ""
        raise Error(
            f"X: there is no column {column!r} for `{keyword}`.{hint}",
            f"Give a name, or an index from 0 to {len(names) - 1}.",
        )
    is_unique = trimmed[index] != "" and trimmed.count(trimmed[index]) == 1
    return trimmed[index] if is_unique else str(index + 1)


class _Estimator(Conventions):
    model_: Model
    n_features_in_: int
    feature_names_in_: NDArray[np.object_]

    random_state: Any
    n_jobs: int | None
    verbose: bool | None

    def _options(self, names: Iterable[str]) -> dict[str, Any]:
        keywords = {name: getattr(self, name) for name in names}
        return for_training(type(self).__name__, keywords | {"threads": _threads(self.n_jobs)})

    def _features(self, X: Any, name: str = "X") -> _core.Frame:
        frame = as_frame(X, name)
        shape = (frame.rows, len(frame.names))
        for count, what in zip(shape, ("sample", "feature"), strict=True):
            if count == 0:
                raise Error(
                    f"{name} has 0 {what}(s) (shape={shape}) while a minimum of 1 is required."
                )
        # Whoever builds an array of features means each column, even one that counts the rows.
        frame.declares_numbers = not _has_string_names(X, frame)
        if not frame.has_names and not isinstance(X, Table):
            for index in range(shape[1]):
                frame.rename(index, f"x{index}")  # As scikit-learn calls them.
        return frame

    @staticmethod
    def _target_name(y: Any, frame: _core.Frame) -> str:
        given = getattr(y, "name", None)
        name = (encodable(given).strip() if isinstance(given, str) else "") or "y"
        taken = {each.strip() for each in frame.names}
        while name in taken:
            name += "_"
        return name

    def _add_target(self, frame: _core.Frame, name: str, y: Any) -> None:
        raise NotImplementedError

    def _validation(self, validation: Any, training: _core.Frame) -> _core.Frame:
        if not isinstance(validation, tuple | list) or len(validation) != 2:
            raise TypeError("`validation` takes a pair: (X, y).")
        frame = self._features(validation[0], "validation")
        self._add_target(frame, training.names[-1], validation[1])
        return frame

    def _fit(
        self, X: Any, frame: _core.Frame, sample_weight: Any, validation: Any, task: str
    ) -> None:
        """The last column of `frame` is the target."""
        own = (Classifier if task == "classification" else Regressor)._defaults()
        options = self._options(
            own.keys() - {"random_state", "n_jobs", "verbose", *_COLUMN_LISTS, *_SINGLE_COLUMNS}
        )
        options |= for_engine("fit", {"task": task, "seed": _seed(self.random_state)})
        options["target"] = frame.names[-1]
        if validation is not None:
            options["validation_source"] = self._validation(validation, frame)
        verbose = None if self.verbose is None else bool(self.verbose)
        names = frame.names[:-1]
        labels = list(X.columns) if is_a(X, "pandas", "DataFrame") else []
        for keyword in _COLUMN_LISTS:
            if (given := getattr(self, keyword)) is not None:
                options[keyword] = [
                    _find_column(column, keyword, names, labels) for column in as_list(given)
                ]
        for keyword in _SINGLE_COLUMNS:
            if (given := getattr(self, keyword, None)) is not None:
                if not np.isscalar(given):
                    kind = type(given).__name__
                    raise TypeError(f"`{keyword}` names a column of X, so it cannot be a {kind}.")
                options[keyword] = _find_column(given, keyword, names, labels)
        try:
            self.model_ = fit(frame, sample_weight, options, verbose)
        except Error as error:
            if error.code == "unusable_target":  # Its hint is to choose another column than y.
                raise Error(error.message, code=error.code) from None
            raise
        self.n_features_in_ = len(names)
        self.__dict__.pop("feature_names_in_", None)
        if _has_string_names(X, frame):
            self.feature_names_in_ = np.array(names, dtype=object)

    def _predict(self, X: Any) -> NDArray[np.float64]:
        self._require_fitted()
        own = self.__dict__
        if own["device"] in ("auto", "cpu") and own["decimal"] is own["date_order"] is None:
            rows = self.model_._rows
            named = "feature_names_in_" in own
            if type(X) is np.ndarray:
                fits = X.shape[-1:] == (self.n_features_in_,)
            else:
                fits = named and type(X) is not list
            fits = fits and (own["lang"] is None or not named or type(X) is not np.ndarray)
            if fits and (values := rows.predict(X, "X", quiet=not named)) is not None:
                return values
        return self._predict_all(X)[0]

    def explain(self, X: Any) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each row's base, and what each column of `X` adds to it, in the order that `fit` had.

        They add up to the prediction, or to the probability of the positive class, or with more
        than two classes of the predicted one.
        """
        *_, base, used = self._predict_all(X, explain=True)
        columns = self.model_._summary["columns"][:-1]
        contributions = np.zeros((len(base), len(columns)))
        contributions[:, [column["used"] for column in columns]] = used
        return base[:, 0], contributions

    def _predict_all(self, X: Any, **additions: Any) -> tuple[NDArray[np.float64], ...]:
        self._require_fitted()
        frame = as_frame(self.model_._rows.as_table(X, False), "X")
        by_name = frame.has_names and self.model_._summary["has_header"]
        if not by_name and len(frame.names) != self.n_features_in_:
            raise Error(
                f"X has {len(frame.names)} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        # pandas calls the columns of an array 0, 1, 2, and those are no names to lose.
        named = hasattr(self, "feature_names_in_") or _has_string_names(X, frame)
        watch = Watch(unheard=() if named else ["columns_matched_by_position"])
        options = self._options(["device", "memory", "decimal", "date_order", "lang"])
        options |= for_engine("predict", additions)
        show_engine_the_wheels()
        return self.model_._engine.predict(frame, options, watch)[:-1]


class Classifier(_Estimator):
    """A scikit-learn classifier that needs no cleaning and no tuning.

    `X` may be a NumPy array, a pandas or Polars frame, an Arrow table or a tensor, with text,
    categories, dates and missing values. Each keyword is the flag of `sprat train` with that name,
    and one that is None is chosen from the table. A column is a name, or an index from 0.

    Args:
        plain: Trains one textbook network on unscaled numbers, as PyTorch would.
        hidden: The widths of the hidden layers, as in `(64, 64)`.
        members: The networks whose predictions are averaged.
        time_limit: Seconds. The schedule is shortened to fit.
        cv: Also scores this many folds, into `model_.report["cv"]`.
        group_column, time_column: A column of `X`. Rows that are held out are then whole groups,
            or the latest.
        checkpoint, resume: Given one path, a `fit` that was killed goes on from where it was.
        metric: What stopping and the threshold aim at, such as "f1" for a rare class.
        threshold: `predict` gives the positive class from this probability on.
        out_of_fold: True keeps each row's held-out prediction in `model_.out_of_fold`.
        class_weights: "balanced", or a dict from labels to weights.
        ignore: Columns to leave out.
        keep: Columns to use even if they look like identifiers or seem useless.
        text: Columns of free text, which are also detected.
        effort: "quick", "normal" or "thorough".
        missing: What stands for a missing value, in place of "NA", "?" and the like.
        device: "auto", "cpu", "gpu", "cuda[:N]" or "opencl[:N]".
        random_state: The same one gives the same model. None draws from NumPy's global generator.
        n_jobs: The most threads to use. By default, all the cores that the process may use.
        verbose: True also prints each decision that is made, and False shows nothing. By default a
            progress bar appears in a terminal or a notebook.

    Attributes:
        classes_: The labels, sorted, in their own type.
        model_: The trained `Model`, to save or export.
        n_features_in_: The columns of `X`.
        feature_names_in_: Their names, if they are strings.
    """

    _estimator_type = "classifier"
    classes_: NDArray[Any]

    @with_options(ClassifierOptions)
    def __init__(
        self,
        *,
        random_state: int | np.random.RandomState | np.random.Generator | None = 0,
        n_jobs: int | None = None,
        verbose: bool | None = None,
        **options: Unpack[ClassifierOptions],
    ) -> None:
        self._store(dict(options, random_state=random_state, n_jobs=n_jobs, verbose=verbose))

    def _add_target(self, frame: _core.Frame, name: str, y: Any) -> None:
        classes, codes = find_classes(as_labels(y, frame.rows))
        add_codes(frame, name, "labels", map(spelled, classes), codes)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, validation: Any = None) -> Self:
        """`validation` is a pair like (X, y), to stop and score on in place of folds."""
        with interruptible():
            frame = self._features(X)
            classes, codes = find_classes(as_labels(y, frame.rows))
            if len(classes) == 1:
                raise Error(
                    f"y has one class, {classes.tolist()[0]!r}, so there is nothing to learn."
                )
            spellings = [spelled(label) for label in classes]
            if len(set(spellings)) < len(spellings):
                raise Error("y has different labels that are written alike.", "Make them strings.")
            add_codes(frame, self._target_name(y, frame), "labels", spellings, codes)
            self._fit(X, frame, sample_weight, validation, "classification")
        # The engine sorts "2" before "10", and NumPy does not.
        place = {label: index for index, label in enumerate(self.model_._summary["labels"])}
        # A class whose rows all have weight 0 is not among them.
        self.classes_ = classes[[label in place for label in spellings]]
        self._order = np.array([place[label] for label in spellings if label in place])
        return self

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """For each row, the probability of each of `classes_`."""
        return self._predict(X).take(self._order, axis=1)

    def predict_log_proba(self, X: Any) -> NDArray[np.float64]:
        return np.log(self.predict_proba(X))

    def predict(self, X: Any) -> NDArray[Any]:
        """Each row's likeliest label, unless `metric` or `threshold` gave the model a threshold."""
        self._require_fitted()
        if self.model_.threshold is None:
            best = self.predict_proba(X).argmax(axis=1)
        else:
            best = self._order[self.model_._decide(self._predict(X))]  # Two are their own inverse.
        labels: NDArray[Any] = self.classes_[best]
        return labels

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The accuracy."""
        predicted = self.predict(X)
        actual = as_labels(y, len(predicted))
        if len(actual) and isinstance(actual[0], str) != isinstance(predicted[0], str):
            raise Error(f"y has labels such as {actual[0]!r}, but the classes are {self.classes_}.")
        return float(np.average(predicted == actual, weights=as_weights(sample_weight)))


class Regressor(_Estimator):
    """A scikit-learn regressor that needs no cleaning and no tuning.

    It takes the same tables and keywords as `Classifier`, but for those about classes.
    It also takes a `loss`, such as "poisson" or "quantile:0.9", and an `exposure`, a column of `X`.

    Attributes:
        model_: The trained `Model`, to save or export.
        n_features_in_: The columns of `X`.
        feature_names_in_: Their names, if they are strings.
    """

    _estimator_type = "regressor"

    @with_options(RegressorOptions)
    def __init__(
        self,
        *,
        random_state: int | np.random.RandomState | np.random.Generator | None = 0,
        n_jobs: int | None = None,
        verbose: bool | None = None,
        **options: Unpack[RegressorOptions],
    ) -> None:
        self._store(dict(options, random_state=random_state, n_jobs=n_jobs, verbose=verbose))

    def _add_target(self, frame: _core.Frame, name: str, y: Any) -> None:
        frame.add_numbers(name, as_quantities(y, frame.rows))

    def fit(self, X: Any, y: Any, sample_weight: Any = None, validation: Any = None) -> Self:
        """`validation` is a pair like (X, y), to stop and score on in place of folds."""
        with interruptible():
            frame = self._features(X)
            self._add_target(frame, self._target_name(y, frame), y)
            if frame.rows == 1:
                raise Error("X has 1 sample, so there is nothing to learn.")
            self._fit(X, frame, sample_weight, validation, "regression")
        return self

    def predict(self, X: Any) -> NDArray[np.float64]:
        return self._predict(X)[:, 0]

    def predict_interval(self, X: Any, interval: float = 0.9) -> NDArray[np.float64]:
        """For each row, a lower and an upper end. They hold that share of new rows' true values."""
        return np.hstack(self._predict_all(X, interval=interval)[1:3])

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The coefficient of determination, R²."""
        predicted = self.predict(X)
        actual = as_quantities(y, len(predicted))
        if len(actual) < 2:
            return float("nan")
        weights = as_weights(sample_weight)
        error = np.average((actual - predicted) ** 2, weights=weights)
        variance = np.average((actual - np.average(actual, weights=weights)) ** 2, weights=weights)
        return float(1 - error / variance) if variance > 0 else float(error == 0)
