"""Makes parts of the functions and estimators that a program passes to `evaluate` and `fit`."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import count
from typing import Any, TypeAlias

from numpy.typing import ArrayLike

from recognizer.errors import SpecError
from recognizer.features import FRONT_ENDS
from recognizer.features.function import FunctionFrontEnd
from recognizer.matchers import MATCHERS
from recognizer.matchers.estimator import EstimatorMatcher
from recognizer.quantities import Samples
from recognizer.registry import Part
from recognizer.systems.recipes import PRESETS

GivenFeature: TypeAlias = str | Callable[[Samples, int], ArrayLike]
LONGEST_NAME = 120


@dataclass(frozen=True)
class _Given(Part):
    """Two are the same part only if they are the same object."""

    given: Any
    name: str  # type: ignore[misc]

    is_outside = True

    def __eq__(self, other: object) -> bool:
        return self is other

    def __hash__(self) -> int:
        return id(self)

    @property
    def full_title(self) -> str:
        return self.name

    @property
    def identity(self) -> tuple[str, ...]:
        return self.name, str(id(self))


class _Function(_Given, FunctionFrontEnd):
    why_unsaveable = "a function is code, and a recogniser's file holds only arrays. Make it a plug-in"

    def frames(self, samples: Samples, rate: int) -> ArrayLike:
        return self.given(samples, rate)


class _Estimator(_Given, EstimatorMatcher):
    def estimator(self) -> Any:
        return self.given


def named_features(features: Any) -> list[Any]:
    """Return a list of one feature or several. Text stays text, and functions become parts."""
    return _named(_listed(features), {*FRONT_ENDS.parts, *PRESETS}, _function)


def named_matchers(matchers: Any) -> list[Any]:
    """Return a list of one matcher or several. Text stays text, and estimators become parts."""
    return _named(_listed(matchers), set(MATCHERS.parts), _estimator)


def _listed(given: Any) -> list[Any]:
    # A pipeline is a sequence of its steps.
    several = isinstance(given, Iterable) and not isinstance(given, str) and not hasattr(given, "fit")
    return list(given) if several else [] if given is None else [given]


def _named(items: list[Any], taken: set[str], describe: Callable[[Any], tuple[Any, str]]) -> list[Any]:
    """Give each object a name that no other part has, since results are told apart by their names."""
    taken |= {item.lower() for item in items if isinstance(item, str)}
    named = []
    for item in {id(item): item for item in items}.values():
        if not isinstance(item, str):
            kind, title = describe(item)
            names = (title[:LONGEST_NAME] + f" ({n})" * (n > 1) for n in count(1))
            item = kind(given=item, name=next(name for name in names if name.lower() not in taken))
            taken.add(item.name.lower())
        named.append(item)
    return named


def _function(function: Any) -> tuple[type, str]:
    if not callable(function) or isinstance(function, type):
        raise SpecError(f"a feature is a name, or a function of samples and their rate, not {function!r:.80}")
    inner = getattr(function, "func", function)  # of `functools.partial`
    return _Function, getattr(inner, "__name__", type(inner).__name__)


def _estimator(estimator: Any) -> tuple[type, str]:
    if isinstance(estimator, type):
        raise SpecError(f"a matcher is an estimator and not its class: write {estimator.__name__}()")
    if not all(hasattr(estimator, method) for method in ("fit", "predict", "get_params")):
        raise SpecError(f"a matcher is a name, or a scikit-learn classifier, not {estimator!r:.80}")
    steps = [step for _, step in getattr(estimator, "steps", [("", estimator)])]
    return _Estimator, " → ".join(" ".join(repr(step).split()) for step in steps)
