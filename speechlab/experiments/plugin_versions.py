"""Makes sure that whoever asks for a run, and each worker that serves it, has the same plug-ins."""

from collections.abc import Iterable, Mapping

from recognizer.errors import SpecError
from recognizer.evaluation.protocols import Protocol
from recognizer.plugins import source_digest
from recognizer.registry import PLUGINS, REGISTRIES, Part
from recognizer.systems.system import System

PREFIX = "plug-in"


def _entries(parts: Iterable[type[Part]]) -> dict[str, str]:
    if not (outside := {part for part in parts if part.source}):
        return {}  # A registry imports all its parts when it is first read.
    return {
        f"{PREFIX} {registry.kind} {part.name}": part.source
        for registry in REGISTRIES
        for part in registry.parts.values()
        if part in outside
    }


def used_by(setups: Iterable[tuple[System, Protocol | None]]) -> dict[str, str]:
    """Return the versions of the systems' plug-in parts. Raises SpecError if one has been edited since."""
    parts = {
        type(part)
        for system, protocol in setups
        for chain in system.chains
        for part in (*chain.parts, protocol)
        if part
    }
    for part in parts:
        if part.source and part.source != source_digest(part):
            raise SpecError(
                f"the plug-in of {part.name} has been edited; restart the server and every worker"
            )
    return _entries(parts)


def mismatch(versions: Mapping[str, str]) -> str:
    """Return a sentence if this process lacks a plug-in among a run's versions, or has another version."""
    wanted = {name: version for name, version in versions.items() if name.startswith(PREFIX)}
    own = _entries(part for registry in REGISTRIES for part in registry.parts.values()) if wanted else {}
    for name, version in wanted.items():
        if name not in own:
            broken = "".join(f" {failure}." for failure in PLUGINS.failures.values())
            return f"A worker lacks the {name}.{broken} Install it wherever workers run, and restart them."
        if own[name] != version:
            return (
                f"A worker has another version of the {name}: {own[name]}, and not {version}. "
                "Give every host the same files, and restart the server and the workers."
            )
    return ""
