"""Print the words that a spotter hears in a WAV file or on a pipe. It needs only onnxruntime and NumPy.

python listen.py words.onnx speech.wav
arecord -f S16_LE -r 16000 | python listen.py words.onnx -
"""

import json
import os
import sys
import wave
from argparse import ArgumentParser
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain

# Unless this is set before its import, the runtime reports its use to its makers.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import numpy as np
import onnxruntime

LONGEST_DELAY = 0.7
"""The seconds of silence that follow the audio, so that its last word is reported."""


class Spotter:
    def __init__(self, path: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
        about = self.session.get_modelmeta().custom_metadata_map
        self.words = json.loads(about["words"])
        self.rate, self.hop, self.state_size = (int(about[key]) for key in ("rate", "hop", "state_size"))

    def listen(self, chunks: Iterator[np.ndarray]) -> Iterator[tuple[float, float, str]]:
        """Yield each word's start, end and text. The chunks are mono samples at `rate`, full scale ±1."""
        waiting, state, now = np.empty(0, np.float32), np.zeros(self.state_size, np.float32), 0.0
        for chunk in chain(chunks, [np.zeros(round(LONGEST_DELAY * self.rate))]):
            waiting = np.concatenate([waiting, chunk], dtype=np.float32)
            while len(waiting) >= self.hop:
                samples, waiting = np.split(waiting, [self.hop])
                [word], [start], [end], state = self.session.run(
                    ["word", "start", "end", "next_state"], {"samples": samples, "state": state}
                )
                now += self.hop / self.rate
                if word >= 0:
                    yield max(now - float(start), 0), max(now - float(end), 0), self.words[word]


def chunks_of(name: str, rate: int, size: int) -> Iterator[np.ndarray]:
    """Yield the samples of a WAV file, or of standard input if the name is `-`."""
    with wave.open(sys.stdin.buffer if name == "-" else name) as audio:
        channels, bits, found = audio.getnchannels(), 8 * audio.getsampwidth(), audio.getframerate()
        if (bits, found) != (16, rate):
            raise wave.Error(f"it has {bits} bits at {found} Hz")
        while data := audio.readframes(size):
            values = np.frombuffer(data, np.int16, len(data) // (2 * channels) * channels)
            yield values.reshape(-1, channels).mean(axis=1) / 2**15


def main() -> None:
    parser = ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", metavar="MODEL", help="the .onnx file of a spotter")
    parser.add_argument("wav", metavar="WAV", help="16 bits at 16 kHz; - reads standard input")
    asked = parser.parse_args()
    try:
        spotter = Spotter(asked.model)
    except Exception as error:  # The runtime's errors have no base of their own.
        sys.exit(f"{asked.model} cannot be opened as a spotter: {error}")
    try:
        for start, end, word in spotter.listen(chunks_of(asked.wav, spotter.rate, spotter.hop)):
            print(f"{start:.2f}\t{end:.2f}\t{word}", flush=True)
    except (wave.Error, EOFError) as error:
        sys.exit(
            f"{asked.wav} is not a WAV file of 16 bits at {spotter.rate} Hz: {str(error) or 'it is empty'}.\n"
            f"To convert audio: ffmpeg -i FILE -ar {spotter.rate} -ac 1 converted.wav"
        )
    except OSError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        main()
