"""A system: the chain from endpoints through a front end and its stages to a matcher."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import takewhile

from recognizer.audio.endpoints import ENDPOINTERS, Endpointer
from recognizer.data.frames import Frames
from recognizer.errors import SpecError
from recognizer.evaluation.protocols import PROTOCOLS, Protocol
from recognizer.features import FRONT_ENDS, FrontEnd
from recognizer.matchers import MATCHERS, Matcher
from recognizer.stages import STAGES, Stage, Training, Transform

MAX_STAGES = 8
DEFAULT_ENDPOINTS = "adaptive"


@dataclass(frozen=True)
class Server(Stage):
    """Adds the front end's derivatives, then drops frames."""

    def fit(self, training: Training) -> Transform:
        return Transform(lambda recordings: [training.front_end.derive(f).kept() for f in recordings])


@dataclass(frozen=True)
class Chain:
    endpointer: Endpointer
    front_end: FrontEnd
    steps: tuple[Stage, ...]
    """The stages on the statics, then `Server`, then the stages that follow derivatives."""
    matcher: Matcher

    @classmethod
    def parse(cls, features: str, matcher: str, endpoints: str = DEFAULT_ENDPOINTS) -> "Chain":
        """The chain for a feature such as `etsi-afe+hlda:dims=9`, a matcher and an endpointer."""
        first, *rest = features.split("+", MAX_STAGES + 1)
        if len(rest) > MAX_STAGES:
            raise SpecError(f"a feature takes at most {MAX_STAGES} stages")
        front_end = FRONT_ENDS.parse(first)
        stages = [STAGES.parse(text) for text in rest]
        client = list(takewhile(lambda stage: not stage.after_derivatives, stages))
        server = stages[len(client) :]
        for stage in server:
            if not stage.after_derivatives:
                raise SpecError(f"{stage.name} acts on statics, so it must come before {server[0].name}")
        parsed = MATCHERS.parse(matcher)
        return cls(
            ENDPOINTERS.parse(endpoints), parsed.adjust(front_end), (*client, Server(), *server), parsed
        )

    @property
    def fixed(self) -> tuple[Stage, ...]:
        """The steps before the first that learns. Their output is the same in every fold."""
        return tuple(takewhile(lambda step: not step.learns, self.steps))

    @property
    def fitted(self) -> tuple[Stage, ...]:
        return self.steps[len(self.fixed) :]

    @property
    def learns(self) -> bool:
        return bool(self.fitted) or self.matcher.learns

    @property
    def uses_speaker(self) -> bool:
        """Whether it normalises by, or adapts to, the test speaker's own unlabelled audio."""
        return self.matcher.adapts or any(step.per_speaker for step in self.steps)

    def prepare(self, statics: Sequence[Frames], seed: int = 0) -> list[Frames]:
        """One speaker's recordings after the fixed steps."""
        frames = list(statics)
        for step in self.fixed:
            frames = step.fit(Training((), self.front_end, self.matcher, seed)).apply(frames)
        return frames


@dataclass(frozen=True)
class System:
    """One cell of an evaluation's grid, as text. Creating it checks that the combination can apply."""

    features: str
    matcher: str
    protocol: str
    endpoints: str

    def __post_init__(self) -> None:
        if self.chain.uses_speaker & self.rules.scores_speaker:
            raise SpecError(
                f"{self.features} with {self.matcher} uses the test speaker's other audio, which would "
                f"give the answer away under {self.protocol}, where who was speaking is scored"
            )

    @cached_property
    def chain(self) -> Chain:
        return Chain.parse(self.features, self.matcher, self.endpoints)

    @cached_property
    def rules(self) -> Protocol:
        return PROTOCOLS.parse(self.protocol)
