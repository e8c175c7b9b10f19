"""One stored prediction, and the unit of its run in which to repeat it."""

from dataclasses import dataclass
from itertools import chain

from django.http import Http404

from recognizer.data.scoring import Prediction
from recognizer.data.speakers import Speaker
from recognizer.evaluation.planning import Unit
from recognizer.evaluation.protocols import Protocol
from recognizer.systems.conditions import CLEAN, Condition, Conditions
from recognizer.systems.system import System
from speechlab.corpus.models import Recording
from speechlab.experiments.models import Result, Score
from speechlab.experiments.tasks import plan_of

MOST_AT_ONCE = 3000
"""The most recordings whose features a web process reads for one explanation."""


@dataclass(frozen=True)
class Case:
    result: Result
    recording: Recording
    """As it is now, which may not be as it was tested."""
    score: Score
    prediction: Prediction

    @classmethod
    def find(cls, result: Result, recording: Recording) -> "Case":
        """Since the run, a merge may have filed the recording under someone else."""
        scores = result.scores.defer("counts")
        likely = scores.filter(speaker__in=[recording.speaker_id, recording.sitting.speaker_id])
        for score in chain(likely, scores.iterator(50)):
            if str(recording.pk) in (ids := [row[0] for row in score.rows]):
                return cls(result, recording, score, score.read()[ids.index(str(recording.pk))])
        raise Http404("This result has no prediction for that recording.")

    @property
    def system(self) -> System:
        return self.result.setup[0]

    @property
    def protocol(self) -> Protocol:
        return self.result.setup[1]

    def planned_unit(self) -> tuple[Unit, Condition]:
        """Return the run's own unit. Planning reads every frozen recording, so this is for a job."""
        plan = plan_of(self.result.run)
        own = (unit for unit in plan.units if unit.setup == self.result.setup)
        unit = next(unit for unit in own if any(s.name == self.score.name for s in unit.tested))
        return unit, plan.conditions.tests[self.result.condition]

    def quick_unit(self) -> Unit | None:
        """Return the unit, or None if it needs training, noise, a model or over 3,000 templates."""
        if not self._is_plain:
            return None
        sizes = dict(self.result.run.snapshots.values_list("name", "size"))
        names = [Speaker(name, ()) for name in sorted(sizes)]
        sides = self.protocol.sides(names, self.result.run.settings.seed)
        known = next(known for tested, known in sides if any(s.name == self.score.name for s in tested))
        if sum(sizes[speaker.name] for speaker in known) > MOST_AT_ONCE:
            return None
        return self._unit({speaker.name for speaker in known})

    def winners_unit(self) -> Unit | None:
        """Return a unit with only the winner's speaker, which finds the same template at the same cost."""
        winner = Recording.objects.filter(pk=self.prediction.template or 0)
        owners = {pk for pair in winner.values_list("speaker", "sitting__speaker") for pk in pair}
        snapshots = self.result.run.snapshots.filter(speaker__in=owners, size__lte=MOST_AT_ONCE)
        for snapshot in snapshots if self._is_plain else ():
            if any(row[0] == self.prediction.template for row in snapshot.rows):
                return self._unit({snapshot.name})
        return None

    @property
    def _is_plain(self) -> bool:
        """Whether the stored features of the speakers in the unit are all that it needs."""
        settings, parts = self.result.run.settings, self.system
        acoustics = self.result.noise or settings.training_noise or settings.channel != "none"
        pretrained = parts.pretrained_front_end
        calibrated = self.protocol.rejects
        return not (acoustics or parts.learns or parts.decodes_strings or pretrained or calibrated)

    def _unit(self, known: set[str]) -> Unit:
        run = self.result.run
        snapshots = run.snapshots.filter(name__in=[*known, self.score.name])
        speakers = {snapshot.name: Speaker(snapshot.name, tuple(snapshot.read())) for snapshot in snapshots}
        sides = (speakers[self.score.name],), tuple(speakers[name] for name in sorted(known))
        return Unit(self.system, self.protocol, *sides, Conditions(CLEAN, (CLEAN,)), run.settings.seed)
