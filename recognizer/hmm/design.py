"""The settings of word models."""

from dataclasses import dataclass

MAX_GAUSSIANS = 4
"""In a state of the largest models that the topology `auto` makes by itself."""


@dataclass(frozen=True)
class Design:
    """The matcher `hmm` describes each field. A size of 0 is left to the topology."""

    topology: str = "auto"
    states: int = 0
    gaussians: int = 0
    silence: bool = True
    loop: bool = False
    penalty: float = 0.0
    batch: int = 0
