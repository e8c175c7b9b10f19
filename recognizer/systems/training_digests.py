"""Lets a saved recogniser tell which recordings it was trained on, without holding an id, a name or a label.

A digest has a bit for each value of a recording's `copies.signatures`. Another rate, level or container
changes a few of them, and two takes of a word differ in over a quarter. No sound can be made from one, and
only someone who holds the recording can find it among the others.
"""

from base64 import b64decode, b64encode
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from recognizer.audio import copies
from recognizer.data.examples import Indices
from recognizer.data.recording import AudioSource, Recording
from recognizer.quantities import Matrix

if TYPE_CHECKING:
    from recognizer.systems.pool import Pool

BITS = copies.BINS.stop - copies.BINS.start - 1
MOST_CHANGED = BITS // 5
MOST_DIGESTS = 500_000
BLOCK = 4096


def digests_of(pool: "Pool", trained_on: Indices) -> str:
    """Return the digests as a file holds them. They are sorted, so that their order says nothing."""
    whole = np.concatenate([pool.workspace.signatures(speaker) for speaker in pool.speakers])[trained_on]
    _, cut = _cropped([pool.recordings[index] for index in trained_on.tolist()], pool.workspace.source)
    return b64encode(np.unique(np.packbits(np.concatenate([whole, cut]) > 0, axis=1), axis=0).data).decode()


def unpacked(digests: str) -> NDArray[np.uint8]:
    """Return a row of bytes for each digest. Raises ValueError if the text is not digests."""
    rows = np.frombuffer(b64decode(digests, validate=True), np.uint8).reshape(-1, BITS // 8)
    if len(rows) > MOST_DIGESTS:
        raise ValueError(f"it has more than {MOST_DIGESTS:,} digests")
    return rows


def found_among(digests: str, recordings: Sequence[Recording], source: AudioSource) -> set[Recording]:
    """Return those of the recordings that the digests cover."""
    rows, (cropped, cut) = unpacked(digests), _cropped(recordings, source)
    signs = np.sign(np.concatenate([copies.signatures(source.audio(recordings)), cut]))
    near = np.zeros(len(signs), bool)
    for top in range(0, len(rows), BLOCK):
        known = 2 * np.unpackbits(rows[top : top + BLOCK], axis=1).astype(np.float32) - 1
        near |= (signs @ known.T).max(axis=1) >= BITS - 2 * MOST_CHANGED
    return {recording for recording, found in zip([*recordings, *cropped], near, strict=True) if found}


def _cropped(recordings: Sequence[Recording], source: AudioSource) -> tuple[list[Recording], Matrix]:
    """An export holds only what a curator's crop has left, so that part has a signature of its own."""
    cropped = [recording for recording in recordings if recording.crop]
    pairs = zip(cropped, source.audio(cropped), strict=True)
    return cropped, copies.signatures([samples[slice(*r.crop)] for r, samples in pairs if r.crop])
