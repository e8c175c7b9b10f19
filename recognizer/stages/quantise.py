"""Stages that turn the statics into bits and back, as a link between client and server would."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from recognizer.data.frames import Frames
from recognizer.digests import seeded
from recognizer.quantities import Matrix, Seconds
from recognizer.registry import option, saveable
from recognizer.stages import STAGES, Stage, Training, Transform
from recognizer.stages.coding import design
from recognizer.stages.coding.quantiser import MAX_BLOCK, Quantiser, in_blocks
from recognizer.stages.coding.stream import BLOCKS_PER_PACKET, conceal, stream_bytes
from recognizer.stages.learning.classes import RIDGE, covariance

USUAL_HOP: Seconds = 0.01
LASTING = 0.5
"""Errors k frames apart add up with this weight to the power k: lasting ones mislead more than brief."""
BITS_HELP = "Bits a frame, the voice flag included: 22 make 2,200 bit/s."


@saveable("coded-link")
@dataclass(frozen=True)
class Link:
    """Codes each recording, loses some of its packets, conceals them and decodes."""

    quantiser: Quantiser
    loss: float = 0.0
    burst: float = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        if not (0 <= self.loss < 1 <= self.burst):
            raise ValueError("the loss must be below 1, and the burst at least 1")

    def __call__(self, recordings: Sequence[Frames]) -> list[Frames]:
        return [self._carry(frames) for frames in recordings]

    def _carry(self, frames: Frames) -> Frames:
        codes = self.quantiser.encode(frames.values, frames.keep)
        if self.loss:
            random = seeded(self.seed, codes.tobytes())
            codes = conceal(codes, self.losses(-(-len(codes) // BLOCKS_PER_PACKET), random))
        values, keep = self.quantiser.decode(codes, len(frames))
        return Frames(values.astype(np.float32), frames.names, frames.times, frames.energy, keep)

    def losses(self, packets: int, random: np.random.Generator) -> NDArray[np.bool_]:
        """Gilbert's two-state model: a share `loss` of the packets, in runs of `burst` on average."""
        after_lost = 1 - 1 / self.burst
        after_good = self.loss / (1 - self.loss) / self.burst
        lost, chance = np.empty(packets, bool), self.loss
        for packet, draw in enumerate(random.random(packets)):
            lost[packet] = draw < chance
            chance = after_lost if lost[packet] else after_good
        return lost


@dataclass(frozen=True)
class Quantising(Stage):
    learns: ClassVar[bool] = True
    bits: int = option(44, BITS_HELP, low=2, high=128)
    block: int = option(1, "Frames that are sent as one: 2 halves the frame rate.", low=1, high=MAX_BLOCK)
    loss: float = option(0.0, "The share of a test's packets that is lost.", low=0, high=0.5)
    burst: float = option(2.0, "The mean number of packets lost in a row.", low=1, high=100)

    @property
    def code_bits(self) -> int:
        """What a block has left after its voice flag."""
        return self.bits * self.block - 1

    def fit(self, training: Training) -> Transform:
        recordings = [example.frames for example in training.examples]
        values = [frames.values for frames in recordings]
        analysis, sizes = self.analysis(values, _jitter(values))
        reach = int(self.block > 1)
        quantiser = design.train(values, analysis, sizes, self.code_bits, reach, training.seed)
        link = Link(quantiser, self.loss, self.burst, training.seed)
        return Transform(link, _rates(quantiser, recordings), Link(quantiser) if self.loss else None)

    def analysis(self, values: Sequence[Matrix], jitter: Matrix) -> tuple[Matrix, list[int]]:
        """From a block to its components, and how many of those each codebook covers."""
        raise NotImplementedError


@STAGES.register("vq", "vector quantisation")
@dataclass(frozen=True)
class SplitVq(Quantising):
    """Quantise the statics in pairs, as ETSI does, with codebooks trained here: 44 bits are 4,400 bit/s."""

    def analysis(self, values: Sequence[Matrix], jitter: Matrix) -> tuple[Matrix, list[int]]:
        scale = np.sqrt(jitter.diagonal())
        block_mean = np.tile(np.diag(1 / scale), (self.block, 1)) / self.block
        return block_mean, [2] * (len(scale) // 2) + [1] * (len(scale) % 2)


@STAGES.register("tc", "transform coding")
@dataclass(frozen=True)
class TransformCoding(Quantising):
    """Decorrelate blocks of frames and spend the bits on the strongest components."""

    bits: int = option(10, BITS_HELP, low=2, high=128)
    block: int = option(8, "Frames that are coded together.", low=1, high=MAX_BLOCK)

    def analysis(self, values: Sequence[Matrix], jitter: Matrix) -> tuple[Matrix, list[int]]:
        lags = np.subtract.outer(np.arange(self.block), np.arange(self.block))
        in_time = np.linalg.cholesky(LASTING ** np.abs(lags))
        weighting = np.kron(in_time, np.linalg.inv(np.linalg.cholesky(jitter)).T)
        blocks = np.concatenate([in_blocks(frames, self.block) for frames in values]) @ weighting
        variances, directions = np.linalg.eigh(covariance(blocks))
        sizes = design.split_by_water_filling(variances[::-1].clip(0), self.code_bits)
        return weighting @ directions[:, ::-1], sizes


def _jitter(values: Sequence[Matrix]) -> Matrix:
    """The covariance of the change from frame to frame.

    Errors are measured against it: a matcher copes with an error that is small beside what varies anyway.
    """
    steps = covariance(np.concatenate([np.diff(v, axis=0, prepend=v[:1]) for v in values], dtype=np.float64))
    return steps + RIDGE * (steps.diagonal().mean() or 1) * np.eye(len(steps))


def _rates(quantiser: Quantiser, recordings: Sequence[Frames]) -> dict[str, object]:
    """Bits a second over these recordings: of the codes alone, and of whole streams with CRC and header."""
    seconds = sum(len(f) * (np.ptp(f.times) / max(len(f) - 1, 1) or USUAL_HOP) for f in recordings)
    blocks = sum(-(-len(frames) // quantiser.block) for frames in recordings)
    return {
        "bit_rate": round(blocks * sum(quantiser.widths) / seconds),
        "stream_bit_rate": round(8 * sum(stream_bytes(quantiser, len(f)) for f in recordings) / seconds),
        "bit_allocation": list(quantiser.widths[:-1]),
    }
