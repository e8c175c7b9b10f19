"""Whether spoken prompts get into takes through a simulated loudspeaker. Needs Node."""

from benchmarks.harness import print_table, public_audio
from benchmarks.take_detector import speakers
from tests.studio.streams import detect, holding_a_prompt, prompted_stream, whole_words

WORDS = 10
CHUNK = 683  # the recorder's 2,048 samples at 48 kHz, at this stream's 16 kHz


def measure(name: str, **options: object) -> list[object]:
    """Each speaker answers prompts in their own voice, which is the hardest to tell from an answer."""
    words = whole = spoiled = 0
    for seed, clips in enumerate(speakers()):
        heard = prompted_stream(clips[-WORDS:], clips[:WORDS], seed=seed, **options)
        takes = [event for event in detect(heard, chunk=CHUNK) if event["type"] == "take"]
        words, whole = words + WORDS, whole + whole_words(heard, takes)
        spoiled += holding_a_prompt(heard, takes)
    return [name, words, whole, spoiled]


def main() -> None:
    cafe = {"noise": public_audio("noise", "coffee-shop.ogg"), "snr": 15}
    conditions = {
        "0.05 s late, 10 dB over the voice": {"delay": 0.05, "gain": 10},
        "The same, answered after 0.3 s": {"delay": 0.05, "gain": 10, "reaction": 0.3},
        "0.3 s late, as loud as the voice": {"delay": 0.3},
        "1 s late, as loud as the voice": {"delay": 1.0},
        "0.3 s late, in a coffee shop at 15 dB SNR": {"delay": 0.3, **cafe},
        "1 s late, in the coffee shop": {"delay": 1.0, **cafe},
    }
    header = ["Loudspeaker", "Words", "Cut whole", "Takes with any of the prompt"]
    print_table(header, (measure(name, **options) for name, options in conditions.items()))


if __name__ == "__main__":
    main()
