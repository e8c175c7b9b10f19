"""The files that stay out of an import, in the form that an upload stores and its pages show."""

from collections.abc import Iterator
from typing import Any

from speechlab.corpus.identity import name_key
from speechlab.corpus.importing.intake import ERASED, WITHDRAWN, Intake


def left_out(intake: Intake) -> dict[str, Any]:
    """Return the duplicates and the refused files, each as its path and the reason, with their counts."""
    outcome = intake.outcome
    return {
        "duplicates": len(outcome.duplicates),
        "twins": [(duplicate.path, duplicate.reason) for duplicate in outcome.duplicates],
        "differing": sum(bool(duplicate.difference) for duplicate in outcome.duplicates),
        "refused": len(outcome.refused),
        "refusals": list(outcome.refused),
    }


def lasting(intake: Intake) -> dict[str, Any]:
    """Return the report that outlives the upload. It only counts the files of people who were erased."""
    report, names = left_out(intake), {name_key(name) for name in intake.withdrawn}

    def is_erased(path: str, reason: str) -> bool:
        text = name_key(f"{path} {reason}") if names else ""
        return reason in (ERASED, WITHDRAWN) or any(name in text for name in names)

    kept = {kind: [row for row in report[kind] if not is_erased(*row)] for kind in ("twins", "refusals")}
    erased = sum(len(report[kind]) - len(rows) for kind, rows in kept.items())
    counts = {"duplicates": len(kept["twins"]), "refused": len(kept["refusals"]), "erased": erased}
    return report | kept | counts | {"imported": intake.outcome.imported}


def table(report: dict[str, Any]) -> Iterator[tuple[str, str, str]]:
    yield "file", "outcome", "reason"
    for kind, outcome in (("refusals", "refused"), ("twins", "duplicate")):
        yield from ((path, outcome, reason) for path, reason in report.get(kind, ()))
