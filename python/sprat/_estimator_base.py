"""scikit-learn's conventions for estimators, kept without importing it."""

from __future__ import annotations

import functools
import inspect
import sys
from typing import TYPE_CHECKING, Any, TypeVar

from sprat._errors import OPTIONS, Error
from sprat._options import refuse_unknown, suggestion

if TYPE_CHECKING:
    from collections.abc import Callable

    from typing_extensions import Self

_Init = TypeVar("_Init")
_UNCHANGED = "$UNCHANGED$"  # As scikit-learn spells it.


class NotFittedError(Error, AttributeError):
    """Stands in for scikit-learn's where that is not in use."""


def from_sklearn(name: str, substitute: type[Any]) -> type[Any]:
    """One of its exceptions or warnings. Code that could catch one has imported it."""
    found: type[Any] = getattr(sys.modules.get("sklearn.exceptions"), name, substitute)
    return found


def with_options(group: type) -> Callable[[_Init], _Init]:
    """Gives an `__init__` a parameter for each option of `group`, in place of `**options`."""

    def decorate(init: Any) -> Any:
        defaults = {name: OPTIONS[name]["default"] for name in group.__annotations__}
        self, *own, _ = inspect.signature(init).parameters.values()
        added = [
            inspect.Parameter(name, self.KEYWORD_ONLY, default=defaults[name], annotation=kind)
            for name, kind in group.__annotations__.items()
        ]
        signature = inspect.Signature([self, *added, *own], return_annotation=None)

        @functools.wraps(init)
        def checked(estimator: Any, /, **given: Any) -> None:
            refuse_unknown(init.__qualname__, given, [each.name for each in (*added, *own)])
            init(estimator, **(defaults | given))

        vars(checked)["__signature__"] = signature
        return checked

    return decorate


class Conventions:
    """Parameters are the keywords of `__init__`, stored as given and checked by `fit`."""

    _estimator_type: str

    @classmethod
    def _defaults(cls) -> dict[str, Any]:
        parameters = list(inspect.signature(cls.__init__).parameters.values())[1:]
        named = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
        return {each.name: each.default for each in parameters if each.kind in named}

    def _store(self, parameters: dict[str, Any]) -> None:
        for name, value in parameters.items():
            setattr(self, name, value)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in sorted(self._defaults())}

    def set_params(self, **params: Any) -> Self:
        known = self._defaults()
        for name in params:
            if name not in known:
                raise Error(
                    f"Invalid parameter {name!r} for estimator {self!r}.{suggestion(name, known)}"
                )
        self._store(params)
        return self

    def __repr__(self) -> str:
        changed = [
            f"{name}={getattr(self, name)!r}"
            for name, default in self._defaults().items()
            if repr(getattr(self, name)) != repr(default)
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __setstate__(self, state: dict[str, Any]) -> None:
        # A pickle from an earlier version lacks the later parameters, a base class's too.
        for kind in reversed(type(self).__mro__):
            if issubclass(kind, Conventions):
                self.__dict__.update(kind._defaults())
        self.__dict__.update(state)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def _require_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise from_sklearn("NotFittedError", NotFittedError)(
                f"This {type(self).__name__} is not fitted yet. Call fit first."
            )

    # Only scikit-learn, or a user of it, calls the rest.

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, RegressorTags, Tags, TargetTags

        classifies = self._estimator_type == "classifier"
        return Tags(
            estimator_type=self._estimator_type,
            target_tags=TargetTags(required=True),
            classifier_tags=ClassifierTags() if classifies else None,
            regressor_tags=None if classifies else RegressorTags(),
            input_tags=InputTags(allow_nan=True, string=True),
        )

    def _more_tags(self) -> dict[str, Any]:
        """The same, as scikit-learn reads them before 1.6."""
        excused = {"check_sample_weights_invariance": "rows in another order make other batches"}
        return {
            "allow_nan": True,
            "requires_y": True,
            "X_types": ["2darray", "string"],
            "_xfail_checks": excused,
        }

    def get_metadata_routing(self) -> Any:
        """What `fit` and `score` ask of a meta-estimator, when metadata routing is enabled."""
        from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

        if hasattr(self, "_metadata_request"):
            return get_routing_for_object(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method in (request.fit, request.score):
            method.add_request(param="sample_weight", alias=None)
        return request

    def set_fit_request(self, *, sample_weight: bool | str | None = _UNCHANGED) -> Self:
        return self._request("fit", sample_weight)

    def set_score_request(self, *, sample_weight: bool | str | None = _UNCHANGED) -> Self:
        return self._request("score", sample_weight)

    def _request(self, method: str, alias: bool | str | None) -> Self:
        request = self.get_metadata_routing()
        if alias != _UNCHANGED:
            getattr(request, method).add_request(param="sample_weight", alias=alias)
        self._metadata_request: Any = request  # `clone` copies this.
        return self
