"""Finds the weights of a Whisper encoder, in a folder or on the Hugging Face hub.

Only safetensors files are read, and no code that comes with a model is run.
"""

import hashlib
import json
import os
from fnmatch import fnmatch
from pathlib import Path

import numpy as np

from recognizer.errors import SpecError
from recognizer.imports import IMPORT_LOCK
from recognizer.quantities import Matrix

DEFAULT_MODEL = "openai/whisper-tiny"
DEFAULT_REVISION = "169d4a4341b33bc18d8881c4b69c2e104e1cc0af"
DEFAULT_DIGEST = "11c1b250054ed221"
"""The `digest` of that revision's encoder."""
FOLDER_VARIABLE = "SPEECHLAB_WHISPER"
"""The environment variable that names a copy of the default model, for machines without a network."""
CONNECTION_SECONDS = 20
CONFIG, WHOLE, SHARDS = "config.json", "model.safetensors", "model-*-of-*.safetensors"

Weights = dict[str, Matrix]
"""The encoder's tensors, under their names in the Transformers library, such as `conv1.weight`."""


def find_folder(model: str) -> Path | None:
    """Return the folder that holds a model's files, or None if they must be downloaded first."""
    if model == DEFAULT_MODEL:
        if supplied := os.environ.get(FOLDER_VARIABLE):
            return Path(supplied).expanduser()
    # Unlike Path's methods, these accept any text, however long and whichever user it names.
    elif os.path.isdir(folder := os.path.expanduser(model)):  # noqa: PTH111, PTH112
        return Path(folder)
    with IMPORT_LOCK:
        from huggingface_hub import try_to_load_from_cache

    name, revision = _name_and_revision(model)
    try:
        config = try_to_load_from_cache(name, CONFIG, revision=revision)
    except ValueError:
        return None
    return Path(config).parent if isinstance(config, str) and _has_all_weights(Path(config).parent) else None


def _has_all_weights(folder: Path) -> bool:
    """An interrupted download may have left only some shards. Each one's name ends with their number."""
    shards = list(folder.glob(SHARDS))
    stated = {shard.stem.rpartition("-")[2].lstrip("0") for shard in shards}
    return (folder / WHOLE).exists() or stated == {str(len(shards))}


def load_weights(model: str) -> Weights:
    """Read a model's encoder, and download it first, with progress on standard error, if it is not here."""
    with IMPORT_LOCK:
        from safetensors import SafetensorError

    folder = find_folder(model) or _download(model)
    try:
        weights = _read(folder)
    except (OSError, TypeError, ValueError, SafetensorError) as error:
        raise SpecError(f"The folder {folder} does not hold a usable Whisper model: {error}") from None
    if model == DEFAULT_MODEL and digest(weights) != DEFAULT_DIGEST:
        raise SpecError(
            f"The model in {folder} is not revision {DEFAULT_REVISION} of {DEFAULT_MODEL}. "
            "To use another model, ask for the feature whisper:model=FOLDER."
        )
    return weights


def digest(weights: Weights) -> str:
    """Return a hash that identifies the weights, wherever they came from."""
    hashed = hashlib.sha256()
    for name in sorted(weights):
        hashed.update(weights[name].data)
    return hashed.hexdigest()[:16]


def _name_and_revision(model: str) -> tuple[str, str | None]:
    name, _, revision = model.partition("@")
    return name, revision or (DEFAULT_REVISION if name == DEFAULT_MODEL else None)


def _download(model: str) -> Path:
    with IMPORT_LOCK:
        from huggingface_hub import hf_hub_download, model_info

    name, revision = _name_and_revision(model)
    try:
        # This request fails at once without a network, where the download would retry for half a minute.
        listed = model_info(name, revision=revision, timeout=CONNECTION_SECONDS).siblings or []
        # Each of these requests has a time limit, which some of `snapshot_download`'s lack.
        folder = Path(hf_hub_download(name, CONFIG, revision=revision)).parent
        for file in (each.rfilename for each in listed):
            if file == WHOLE or fnmatch(file, SHARDS):
                hf_hub_download(name, file, revision=revision)
        return folder
    except Exception as error:  # The hub's client passes on those of whichever HTTP library it uses.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        use = f"set {FOLDER_VARIABLE}=FOLDER" if model == DEFAULT_MODEL else "ask for whisper:model=FOLDER"
        raise SpecError(
            f"The model {model} is not on this computer and could not be downloaded. To supply it, copy "
            f"config.json and model.safetensors from https://huggingface.co/{name}/tree/{revision or 'main'} "
            f"into a folder, and {use}. The download failed with: {cause}"
        ) from error


def _read(folder: Path) -> Weights:
    with IMPORT_LOCK:
        from safetensors import safe_open

    config = json.loads((folder / CONFIG).read_bytes())
    if not isinstance(config, dict) or config.get("model_type") != "whisper":
        raise ValueError("its config.json describes another kind of model")
    weights = {}
    for path in (path for pattern in (WHOLE, SHARDS) for path in folder.glob(pattern)):
        with safe_open(path, "numpy") as file:
            for key in file.keys():  # noqa: SIM118  It is not a dictionary.
                if name := key.partition("encoder.")[2]:
                    weights[name] = file.get_tensor(key).astype(np.float32, copy=False)
    if not weights:
        raise ValueError("it has no model.safetensors with an encoder")
    return weights
