"""The charts and tables of the reduction study."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from django.urls import reverse
from django.utils.text import capfirst

from recognizer.evaluation.comparison import OTHER_PEOPLE, THESE_SPEAKERS
from recognizer.evaluation.description import Description
from recognizer.evaluation.figures.charts import Caption, Lines
from recognizer.evaluation.figures.points import Point
from recognizer.reduction import Summary, systems
from recognizer.reduction.summary import Verdict, change
from recognizer.stages import STAGES
from speechlab.common.figures.tables import Cell, Table, percent, shade
from speechlab.dashboards.lab.noise_figures import Series, describe_systems, mean_name
from speechlab.dashboards.lab.noises import level_name
from speechlab.dashboards.lookups import address
from speechlab.experiments.models import Run

MEAN = "Mean WER (%)"


def _method(spec: str) -> str:
    return capfirst(STAGES.recall(spec).full_title)


def _answers(verdict: Verdict) -> list[tuple[str, str, str]]:
    return [
        (THESE_SPEAKERS, verdict.verdict, change(verdict.rise)),
        (OTHER_PEOPLE, verdict.verdict_for_other_people, change(verdict.rise_for_other_people)),
    ]


class ReductionFigures:
    def __init__(self, run: Run, scores: Sequence[Series], summary: Summary) -> None:
        self.run, self.scores, self.summary = run, scores, summary
        self.results = {system.results[0].features: system.results for system in scores}

    def context(self) -> dict[str, Any]:
        summary = self.summary
        return {
            "summary": summary,
            "about": self._describe(mean_name(self.scores[0])) if self.scores else None,
            "results": [results[0] for results in self.results.values()],
            "verdicts": [(v.claim, self._address(v.features), _answers(v)) for v in summary.verdicts],
            "removals": self._removals() if summary.removals else None,
            "dimensions": self._dimensions() if summary.by_dimensions else None,
            "chosen": self._chosen() if summary.by_dimensions else None,
            "truncation": self._against_truncation() if summary.against_truncation else None,
            "best": self._best() if summary.best else None,
            "bits": self._bits() if summary.by_bit_rate else None,
        }

    def _describe(self, noise: str) -> Description:
        """Describe the study's figures, whose systems differ in their features and share a matcher."""
        matcher = capfirst(self.scores[0].first.setup[0].matcher_title)
        return replace(describe_systems(self.scores, noise), system=matcher)

    def _of_each_condition(self) -> Caption:
        noises = " and ".join(self.scores[0].noises)
        return self._describe(f"{noises} noise").caption

    def _address(self, features: str) -> str:
        page = reverse("lab:run", args=[self.run.study.slug, self.run.pk])
        return f"{page}?system={self.results[features][0].row}"

    def _removals(self) -> Table:
        """Give each condition a row, so that the table is no wider for more noises."""
        removals = self.summary.removals
        largest = max(abs(cost) for removal in removals for cost in removal.costs)

        def cell(features: str, row: int, cost: float) -> Cell:
            style = shade(cost, largest, "bad" if cost > 0 else "good")
            page = address("result", self.results[features][row])
            return Cell(100 * cost, page, style, text=f"{100 * cost:+.1f}")

        rows: list[list[str | Cell]] = [
            [
                f"{noise or ''} {level_name(snr)}".strip(),
                *(cell(r.features, row, r.costs[row]) for r in removals),
            ]
            for row, (noise, snr) in enumerate(self.summary.conditions)
        ]
        header: list[str | Cell] = [
            "Condition",
            *(Cell(r.coefficient, self._address(r.features), hint=change(r.rise)) for r in removals),
        ]
        return Table(
            "removals",
            "Points of WER that removing one static adds",
            header,
            rows,
            "matrix",
            caption=self._of_each_condition(),
        )

    def _dimensions(self) -> Lines:
        full = self.summary.means.get(systems.ADVANCED)
        start = [Point.percent(len(systems.REMOVALS), full)] if full else []
        series = {
            _method(method): start + [Point.percent(each.size, each.wer) for each in points]
            for method, points in self.summary.by_dimensions.items()
        }
        return Lines("dimensions", "WER against the number of statics sent", "Statics", MEAN, series)

    def _chosen(self) -> Table:
        def cell(features: str) -> Cell | None:
            if features not in self.summary.means:
                return None
            folds = {
                " ".join(facts["dropped"]) for facts in self.results[features][0].facts if "dropped" in facts
            }
            hint = f"Without {'; '.join(sorted(folds))}" if folds else ""
            return Cell(percent(self.summary.means[features].value), self._address(features), hint=hint)

        rows = [
            [_method(method), *(cell(systems.REDUCED[method, dims]) for dims in systems.DIMENSIONS)]
            for method in systems.METHODS
        ]
        return Table("methods", f"{MEAN}, by statics sent", ["Method", *map(str, systems.DIMENSIONS)], rows)

    def _against_truncation(self) -> Table:
        verdicts = {verdict.features: verdict for verdict in self.summary.against_truncation}

        def cell(features: str) -> Cell | None:
            if not (verdict := verdicts.get(features)) or not verdict.rise:
                return None
            rise = 100 * verdict.rise.value
            word = {"supported": " better", "unsupported": " worse"}.get(verdict.verdict, "")
            return Cell(rise, self._address(features), hint=change(verdict.rise), text=f"{rise:+.0f}{word}")

        rows = [
            [_method(stage), *(cell(systems.REDUCED[stage, dims]) for dims in systems.DIMENSIONS)]
            for stage in systems.STAGES
        ]
        title = "Change in errors from truncation (%), by statics sent"
        return Table("truncation", title, ["Method", *map(str, systems.DIMENSIONS)], rows)

    def _best(self) -> Table:
        rows: list[list[Any]] = [
            [
                level_name(best.snr),
                Cell(_method(best.features.partition("+")[2]), self._address(best.features)),
                percent(best.wer),
                percent(best.full_wer),
            ]
            for best in self.summary.best
        ]
        return Table(
            "best",
            "The best reduction at each SNR",
            ["SNR", "Stage", "WER (%)", "All 13 (%)"],
            rows,
            caption=self._of_each_condition(),
        )

    def _bits(self) -> Lines:
        series = {
            family: [Point.percent(each.size, each.wer) for each in points]
            for family, points in self.summary.by_bit_rate.items()
        }
        return Lines("bits", "WER against measured bit rate", "bit/s", MEAN, series)
