"""Recognises a Kaldi export of English digits with PocketSphinx, and prints a Kaldi `text` file.

Usage: python pocketsphinx_digits.py EXPORT > heard.txt
"""

import sys
import wave
from pathlib import Path

from pocketsphinx import Decoder

GRAMMAR = """#JSGF V1.0;
grammar digits;
public <digits> = (zero | oh | one | two | three | four | five | six | seven | eight | nine)+;
"""


def main(export: Path) -> None:
    decoder = Decoder(lm=None, samprate=16000, loglevel="ERROR")
    decoder.add_jsgf_string("digits", GRAMMAR)
    decoder.activate_search("digits")
    for path in sorted(export.rglob("*.wav")):
        with wave.open(str(path)) as audio:
            decoder.start_utt()
            decoder.process_raw(audio.readframes(audio.getnframes()), full_utt=True)
            decoder.end_utt()
        heard = decoder.hyp()
        print(path.stem, heard.hypstr if heard else "")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
