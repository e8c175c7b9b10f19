"""Small-vocabulary speech recognition and its evaluation: arrays in, arrays and dataclasses out."""

from importlib import import_module
from typing import Any

# Each public name loads its module on first use, so that importing the package costs nothing.
_HOMES = {
    "Corpus": "corpora.corpus",
    "Recogniser": "systems.recogniser",
    "Recording": "data.recording",
    "RecognizerError": "errors",
    "Report": "evaluation.report",
    "TemplateSet": "systems.fitting",
    "dtw_matrix": "dtw.warping",
    "dtw_path": "dtw.warping",
    "evaluate": "evaluation.evaluate",
    "fit": "systems.fitting",
    "load": "systems.recogniser",
    "load_corpus": "corpora.corpus",
    "vectors": "systems.vectors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'recognizer' has no attribute {name!r}")
    return getattr(import_module(f"recognizer.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
