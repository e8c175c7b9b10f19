"""A recogniser's file opens in every later release, and an edited one is refused when it is loaded.

The files in `stored/` are of synthetic speech. Add to them; never change or remove one.
"""

import io
import json
import pkgutil
import random
import re
import subprocess
import sys
import tracemalloc
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import recognizer
from recognizer import Recogniser, RecognizerError
from recognizer.features import probe_sound
from recognizer.registry import SAVEABLE
from recognizer.systems.arrays import FORMAT_2_TAGS
from tests.audio.sounds import SAMPLE

STORED = Path(__file__).parent / "stored"
HEARD = json.loads((STORED / "heard.json").read_text())
"""What the release that wrote each file heard in `WORD`."""
WORD = SAMPLE / "1_synth-b_3.flac"


def opened(name):
    arrays = dict(np.load(STORED / name))
    return json.loads(arrays.pop("about").item()), arrays


def saved(about, arrays, save=np.savez):
    save(file := io.BytesIO(), about=json.dumps(about), **arrays)
    return file.getvalue()


def tags_in(about):
    return re.findall(r'"class": "([^"]+)"', json.dumps(about))


def test_every_saveable_class_has_a_fixed_tag_and_a_stored_file():
    for module in pkgutil.walk_packages(recognizer.__path__, "recognizer."):
        if "@saveable" in Path(module.module_finder.find_spec(module.name).origin).read_text("utf-8"):
            import_module(module.name)
    built_in = {tag for tag, cls in SAVEABLE.items() if cls.__module__.startswith("recognizer.")}
    stored = {FORMAT_2_TAGS.get(tag, tag) for name in HEARD for tag in tags_in(opened(name)[0])}
    stored = {
        tag for tag in stored if ":" not in tag
    }  # The verifier of format 2 is read without its classes.
    assert built_in == stored, "save a small recogniser that holds the new class, and list it in heard.json"
    assert not [tag for tag in built_in if ":" in tag]


@pytest.mark.parametrize("name", HEARD)
def test_a_stored_file_says_what_it_said_then_and_after_saving_it_again(name):
    model = recognizer.load(STORED / name)
    for each in (model, Recogniser.from_bytes(data := model.to_bytes())):
        heard = each.recognise(WORD)
        assert [list(heard.words), heard.sure] == [HEARD[name]["words"], HEARD[name]["sure"]]
        rounding = max(0.02, *(fitted.chain.front_end.rounding for fitted in each.chains))
        assert dict(heard.candidates) == pytest.approx(HEARD[name]["costs"], rel=rounding, abs=0.01)
    assert "recognizer." not in np.load(io.BytesIO(data))["about"].item()


@pytest.mark.parametrize("seed", range(4))
def test_a_pretrained_recogniser_opens_on_a_processor_that_rounds_differently(monkeypatch, seed):
    sound = probe_sound(16_000)
    rounded = sound * np.random.default_rng(seed).normal(1, 1e-5, len(sound)).astype(np.float32)
    monkeypatch.setattr("recognizer.features.probe_sound", lambda rate: rounded)
    heard = recognizer.load(STORED / "whisper-2.npz").recognise(WORD)
    assert list(heard.words) == HEARD["whisper-2.npz"]["words"]


def test_a_new_process_finds_the_classes_that_load_late():
    program = f"import recognizer; recognizer.load({str(STORED / 'models-2.npz')!r})"
    subprocess.run([sys.executable, "-c", program], check=True, cwd=Path(recognizer.__file__).parents[1])


def test_a_file_cannot_name_a_module_to_import(monkeypatch):
    monkeypatch.delitem(sys.modules, "recognizer.evaluation.conformance", raising=False)
    about, arrays = opened("loop-2.npz")
    about["chains"][0]["model"]["class"] = "recognizer.evaluation.conformance:Suite"
    with pytest.raises(RecognizerError, match="damaged"):
        Recogniser.from_bytes(saved(about, arrays))
    assert "recognizer.evaluation.conformance" not in sys.modules


def outcome_and_peak(data):
    """The recogniser or None, and the most memory that loading it took."""
    tracemalloc.start()
    try:
        try:
            model = Recogniser.from_bytes(data)
        except RecognizerError:
            model = None
        return model, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def compressed(about, arrays):
    return saved(about, arrays | {"array0": np.zeros(30_000_000, np.int8)}, np.savez_compressed)


def one_array_many_times(about, arrays):
    about["verifier"] = {"list": [{"array": "large"}] * 2000}
    return saved(about, arrays | {"large": np.zeros(100_000)})


def many_empty_lists(about, arrays):
    return saved(about | {"words": [[]] * 1_000_000}, arrays, np.savez_compressed)


@pytest.mark.parametrize("swell", [compressed, one_array_many_times, many_empty_lists])
def test_a_small_file_cannot_take_much_memory(swell):
    recognizer.load(STORED / "loop-2.npz")
    model, peak = outcome_and_peak(swell(*opened("loop-2.npz")))
    assert model is None
    assert peak < 10 * 2**20


ODD_VALUES = [None, True, -1, 0, 3, 10**9, 10**30, 1e300, float("nan"), "", "x", [], {}, {"owner": True}]
ODD_VALUES += [{"list": []}, {"tuple": [-7]}, {"array": "array1"}]
ARRAY_EDITS = [
    *(lambda a, factor=factor: a * factor for factor in (0, -1, 100, 1e30)),
    *(lambda a, kind=kind: a.astype(kind) for kind in (bool, np.int8, np.float16, np.float64, ">f4", str)),
    *(lambda a: a[:0], lambda a: a[:1], lambda a: a[:-1], lambda a: a[..., :1], lambda a: a[::-1]),
    *(lambda a: a.T, lambda a: a[None], lambda a: a.sum(), lambda a: np.concatenate([a, a])),
    lambda a: np.zeros((10**9, 0), a.dtype),
]


def places(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list) and (key != "tuple" or len(child) < 8):
            yield from places(child)


def edited(name, chance):
    about, arrays = opened(name)
    if chance.random() < 0.5:
        key = chance.choice(sorted(arrays))
        with np.errstate(all="ignore"):
            arrays[key] = chance.choice(ARRAY_EDITS)(arrays[key])
    else:
        node, key = chance.choice(list(places(about)))
        if chance.random() < 0.2:
            del node[key]
        else:
            node[key] = chance.choice(ODD_VALUES)
    return saved(about, arrays)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize("name", [name for name in HEARD if "whisper" not in name])
def test_an_edited_file_is_refused_or_else_works(name, edits=40):
    others = [WORD, SAMPLE / "7_synth-a_0.flac"]
    recognizer.load(STORED / name).recognise_batch(others)
    refused = 0
    for seed in range(edits):
        model, peak = outcome_and_peak(edited(name, random.Random(f"{name} {seed}")))
        assert peak < 20 * 2**20, seed
        refused += model is None
        for heard in model.recognise_batch(others) if model else ():
            assert all(isinstance(word, str) for word in heard.words), seed
            assert heard.score is None or 0 <= heard.score <= 1, seed
    assert edits / 3 < refused < edits
