"""Refuses a system that cannot run, before any recording is read."""

from functools import lru_cache

from recognizer.errors import SpecError
from recognizer.features import FrontEnd
from recognizer.stages import Stage
from recognizer.systems.chain import Chain
from recognizer.systems.ensemble import Ensemble
from recognizer.systems.model_file import probe


def check_ensemble(ensemble: Ensemble) -> Ensemble:
    """Return the ensemble, or raise SpecError with the reason why it cannot run here."""
    for chain in ensemble.chains:
        try:
            _check_coefficients(chain)
        except SpecError as error:
            raise SpecError(f"{ensemble.features}: {error}") from None
    return ensemble


def _check_coefficients(chain: Chain) -> None:
    """Refuse a stage that asks for coefficients that the front end does not give."""
    asking = [step for step in chain.steps if type(step).names_after is not Stage.names_after]
    if not asking or chain.front_end.pretrained:  # Loading a model is left to whoever runs the system.
        return
    names, chosen_by_fit = _coefficients(chain.front_end), False
    for step in asking:
        if not step.after_derivatives and (step.learns or not chosen_by_fit):
            names = step.names_after(names)
        chosen_by_fit |= step.learns


@lru_cache(maxsize=64)
def _coefficients(front_end: FrontEnd) -> tuple[str, ...]:
    return probe(front_end).names
