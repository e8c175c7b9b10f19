"""Turns an owner's picture or recording into a small file that every phone can show or play.

Nothing of the original's metadata, such as where a photo was taken, is carried over.
"""

import io

import av
import numpy as np
import soxr
from PIL import Image, ImageOps

from recognizer.audio.decode import decode
from recognizer.errors import AudioError

PICTURE_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "BMP", "TIFF", "AVIF")
PICTURE_SIDE = 640
MAX_PIXELS = 60_000_000
MAX_SIDE = 30_000
"""Pillow needs memory for every row and column, so a thin picture costs far more than its pixels."""

RATE, BIT_RATE = 24_000, 48_000
FRAME = RATE // 100
PEAK = 0.9
FAINTEST_KEPT = 40
"""Decibels under the loudest frame. A quieter start or end is cut off, so that nobody waits through it."""
OVER_BACKGROUND, CLEARLY_SPEECH = 6, 25
MARGIN_FRAMES = 8


class UnusableFile(ValueError):
    """Its message names the cause, for the owner."""


def encode_picture(data: bytes) -> bytes:
    """Return the picture as WebP, upright and no larger than a phone needs."""
    Image.init()
    try:
        picture = Image.open(
            io.BytesIO(data), formats=[name for name in PICTURE_FORMATS if name in Image.OPEN]
        )
        picture.draft(None, (2 * PICTURE_SIDE, 2 * PICTURE_SIDE))
        if picture.width * picture.height > MAX_PIXELS or max(picture.size) > MAX_SIDE:
            raise Image.DecompressionBombError
        upright = _eight_bit(ImageOps.exif_transpose(picture)).convert("RGBA")
    except Image.DecompressionBombError:
        raise UnusableFile(
            f"The picture has more than {MAX_PIXELS:,} pixels, or {MAX_SIDE:,} on a side."
        ) from None
    except (OSError, ValueError, SyntaxError):
        raise UnusableFile("This is not a whole JPEG, PNG, WebP, GIF, BMP, TIFF or AVIF picture.") from None
    upright.thumbnail((PICTURE_SIDE, PICTURE_SIDE))
    upright.info.clear()
    upright.save(encoded := io.BytesIO(), "WEBP")
    return encoded.getvalue()


def _eight_bit(picture: Image.Image) -> Image.Image:
    """Scale deeper grey levels, which Pillow's own conversion would clip to white."""
    if picture.mode != "F" and not picture.mode.startswith("I"):
        return picture
    levels = np.asarray(picture)
    white = 1 if picture.mode == "F" else np.iinfo(np.uint16).max
    scaled = np.nan_to_num(np.multiply(levels, 255 / white, dtype=np.float32), copy=False)
    return Image.fromarray(scaled.clip(0, 255, out=scaled).round(out=scaled).astype(np.uint8))


def encode_speech(data: bytes, longest_seconds: int) -> bytes:
    """Return the recording as mono MP3 at full level, without the silence before and after it."""
    try:
        decoded = decode(data)
    except AudioError as error:
        raise UnusableFile(f"This cannot be used: {error}.") from None
    channel = decoded.samples[decoded.samples.std(axis=1).argmax()]
    samples = _trimmed(soxr.resample(channel - channel.mean(), decoded.rate, RATE))
    if len(samples) > longest_seconds * RATE:
        raise UnusableFile(f"This lasts {len(samples) / RATE:.0f} s, and the limit is {longest_seconds} s.")
    samples = (samples * PEAK / np.abs(samples).max()).astype(np.float32)
    with av.open(encoded := io.BytesIO(), "w", format="mp3") as container:
        stream = container.add_stream("mp3", RATE, layout="mono", bit_rate=BIT_RATE)
        frame = av.AudioFrame.from_ndarray(samples[None], format="fltp", layout="mono")
        frame.sample_rate = RATE
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return encoded.getvalue()


def _trimmed(samples: np.ndarray) -> np.ndarray:
    frames = np.pad(samples, (0, -len(samples) % FRAME)).reshape(-1, FRAME)
    levels = 10 * np.log10(np.mean(frames**2, axis=1) + 1e-12)
    background = min(np.percentile(levels, 10) + OVER_BACKGROUND, levels.max() - CLEARLY_SPEECH)
    sound = np.flatnonzero(levels > max(levels.max() - FAINTEST_KEPT, background))
    return samples[max(sound[0] - MARGIN_FRAMES, 0) * FRAME : (sound[-1] + 1 + MARGIN_FRAMES) * FRAME]
