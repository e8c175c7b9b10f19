"""All that a client needs to turn audio into a feature stream, as plain JSON."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from recognizer.audio.endpoints import ENDPOINTERS, Endpointer
from recognizer.data.frames import Clip
from recognizer.features import FRONT_ENDS, FrontEnd
from recognizer.quantities import Matrix, Samples
from recognizer.stages.coding import stream
from recognizer.stages.coding.quantiser import MAX_BLOCK, Quantiser
from recognizer.stages.coding.stream import StreamError

VERSION = 1


@dataclass(frozen=True, eq=False)
class Codec:
    endpointer: Endpointer
    front_end: FrontEnd
    projection: Matrix
    """Every reducing stage in one: from the front end's statics to what the quantiser takes."""
    quantiser: Quantiser

    @cached_property
    def id(self) -> bytes:
        """Streams carry it, so that none is decoded with other codebooks than it was made with."""
        return hashlib.sha256(json.dumps(self.to_dict()).encode()).digest()[: stream.ID_BYTES]

    def encode(self, samples: Samples) -> bytes:
        """The stream for one recording of telephone-band audio."""
        (frames,) = self.front_end.run([Clip(samples, *self.endpointer.find(samples))])
        if len(frames.names) != len(self.projection):
            raise StreamError(f"the codec does not fit the {len(frames.names)} statics of its front end")
        codes = self.quantiser.encode(frames.values @ self.projection, frames.keep)
        return stream.pack(self.quantiser, codes, len(frames), self.id)

    def to_dict(self) -> dict[str, Any]:
        quantiser = self.quantiser
        return {
            "version": VERSION,
            "endpoints": self.endpointer.spec,
            "front_end": self.front_end.spec,
            "projection": self.projection.tolist(),
            "mean": quantiser.mean.tolist(),
            "analysis": quantiser.analysis.tolist(),
            "codebooks": [codebook.tolist() for codebook in quantiser.codebooks],
            "synthesis": quantiser.synthesis.tolist(),
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Codec":
        try:
            if fields["version"] != VERSION:
                raise ValueError(f"it is of version {fields['version']!r}, not {VERSION}")
            projection, analysis, synthesis = (
                _matrix(fields[name]) for name in ("projection", "analysis", "synthesis")
            )
            (mean,), codebooks = _matrix([fields["mean"]]), tuple(map(_matrix, fields["codebooks"]))
            block = len(analysis) // len(mean)
            if (
                not 1 <= block <= MAX_BLOCK
                or projection.shape[1] != len(mean)
                or analysis.shape != (block * len(mean), sum(book.shape[1] for book in codebooks))
                or any(len(book) < 2 or len(book).bit_count() != 1 for book in codebooks)
            ):
                raise ValueError("its tables do not fit together")
            parts = ENDPOINTERS.parse(str(fields["endpoints"])), FRONT_ENDS.parse(str(fields["front_end"]))
        except (KeyError, TypeError, ValueError) as error:
            raise StreamError(f"this is not a usable codec: {error}") from None
        quantiser = Quantiser(mean, block, analysis, codebooks, synthesis)
        return cls(*parts, projection.astype(np.float32), quantiser)


def _matrix(rows: object) -> Matrix:
    matrix = np.array(rows, np.float64)
    if matrix.ndim != 2 or not matrix.size or not np.isfinite(matrix).all():
        raise ValueError("a table is empty, ragged or not of numbers")
    return matrix
