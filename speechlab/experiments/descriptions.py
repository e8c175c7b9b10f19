"""What a result is a result of, in words."""

from collections.abc import Sequence

from speechlab.experiments.models import Result


def condition_name(result: Result) -> str:
    return f"{result.noise} at {result.snr:g} dB" if result.noise and result.snr is not None else "clean"


def variants(results: Sequence[Result]) -> list[str]:
    """For each result, what sets it apart from the others besides its features and matcher."""
    traits = [(r.protocol, f"endpoints {r.endpoints}", condition_name(r)) for r in results]
    varies = [len(set(column)) > 1 for column in zip(*traits, strict=True)]
    told = (", ".join(trait for trait, shown in zip(own, varies, strict=True) if shown) for own in traits)
    return [f" ({text})" if text else "" for text in told]


def labels(results: Sequence[Result]) -> list[str]:
    return [f"{result}{variant}" for result, variant in zip(results, variants(results), strict=True)]
