"""Results as they may leave the site: whoever refused release goes by a pseudonym."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace

from recognizer.data.scoring import Prediction
from recognizer.evaluation.report import Report
from recognizer.evaluation.result import Result as LibraryResult
from speechlab.experiments.models import Result, Run
from speechlab.experiments.results import public_renaming, renamed_confusion
from speechlab.experiments.runs import library_report, library_result


def public_report(run: Run) -> Report:
    whole, renaming = library_report(run), public_renaming(run)
    return replace(whole, results=[_renamed(result, renaming) for result in whole.results])


def public_result(result: Result) -> LibraryResult:
    return _renamed(library_result(result), public_renaming(result.run))


@dataclass(frozen=True)
class _RenamedPredictions:
    predictions: Iterable[Prediction]
    renaming: Mapping[str, str]

    def __iter__(self) -> Iterator[Prediction]:
        for prediction in self.predictions:
            name = self.renaming[prediction.speaker]
            yield prediction if name == prediction.speaker else replace(prediction, speaker=name)


def _renamed(result: LibraryResult, renaming: Mapping[str, str]) -> LibraryResult:
    speakers = {
        renaming[name]: replace(tally, speaker_confusion=renamed_confusion(tally, renaming))
        for name, tally in result.speakers.items()
    }
    return replace(result, speakers=speakers, predictions=_RenamedPredictions(result.predictions, renaming))
