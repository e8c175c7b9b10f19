"""What `listen` can listen to. Each input gives its chunks and their rate."""

import io
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import chain
from queue import Empty, SimpleQueue
from typing import IO, Any

from recognizer.audio.telephone import mono
from recognizer.errors import AudioError
from recognizer.quantities import Seconds

Input = tuple[Iterator[Any], int]

PIPE_BYTES = 2**16
SIGNATURE_BYTES = 8
SIGNATURES = re.compile(
    rb"RIF[FX]|RF64|riff|FORM|fLaC|OggS|ID3[\2-\4]|\.snd|caff|NIST_1A|#!AMR|\x1aE\xdf\xa3|.{4}ftyp", re.S
)
"""How audio files begin. Anything else on a pipe is bare PCM."""
LONGEST_STALL: Seconds = 5
"""A microphone that gives no samples for this long is gone."""


@contextmanager
def from_file(name: str) -> Iterator[Input]:
    with open(name, "rb") as file:  # noqa: PTH123
        yield _decoded(file)


@contextmanager
def piped(rate: int) -> Iterator[Input]:
    """Read standard input by its header or, if it has none, as 16-bit mono PCM at `rate`."""
    head = sys.stdin.buffer.read(SIGNATURE_BYTES)
    pipe: Any = _Pipe(head)
    yield _decoded(pipe) if SIGNATURES.match(head) else (iter(partial(pipe.read, PIPE_BYTES), b""), rate)


@contextmanager
def microphone(announce: Callable[[str], object]) -> Iterator[Input]:
    """Record from the system's default input at its own rate, until Ctrl-C."""
    try:
        import sounddevice
    except OSError as error:
        raise AudioError(
            "The microphone needs the PortAudio library. On Debian, Ubuntu and Raspberry Pi OS: "
            "sudo apt install libportaudio2"
        ) from error

    # The queue keeps what is said while the recogniser is busy.
    arrived: SimpleQueue[bytes] = SimpleQueue()
    try:
        name = sounddevice.query_devices(kind="input")["name"]
        stream = sounddevice.RawInputStream(
            channels=1, dtype="int16", callback=lambda data, *_: arrived.put(bytes(data))
        )
        stream.start()
    except sounddevice.PortAudioError as error:
        raise AudioError(
            f"There is no microphone that can be opened ({error}). Connect one, and make it the default "
            "input in the system's sound settings."
        ) from error
    try:
        with suppress(KeyboardInterrupt):
            announce(f"Listening to the microphone “{name}”. Press Ctrl-C to stop.")
            yield iter(partial(arrived.get, timeout=LONGEST_STALL), None), round(stream.samplerate)
    except Empty:
        raise AudioError("The microphone has stopped sending sound. Was it unplugged?") from None
    finally:
        stream.close()


def _decoded(file: IO[bytes]) -> Input:
    from recognizer.audio.decode import decode_blocks

    blocks = (block for _, block in decode_blocks(file))
    first = next(blocks)
    return (mono(block.samples) for block in chain([first], blocks)), first.rate


class _Pipe(io.RawIOBase):
    """Standard input with its first bytes put back. A read returns whatever has arrived."""

    def __init__(self, head: bytes) -> None:
        self._head = io.BytesIO(head)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return self._head.readinto(buffer) or sys.stdin.buffer.readinto1(buffer)  # type: ignore[union-attr]
