"""Compares two stored results, which may come from different runs."""

from recognizer.evaluation.comparison import Comparison
from speechlab.experiments import descriptions
from speechlab.experiments.models import Result
from speechlab.experiments.pairing import pair
from speechlab.experiments.ranking import comparable_key, evidence_against
from speechlab.experiments.results import partial_among, results_of


def compare(first: Result, second: Result) -> Comparison[int]:
    """Compare A with B. Speakers are known by their ids.

    Holm's correction covers the better result against every other of the two runs that is comparable with
    it. For the best of a run those are the ranking's comparisons, so that the two pages agree.
    """
    shared = pair(first, second)
    first_errors, second_errors = shared.errors.sum(axis=1)
    better = second if second_errors < first_errors else first
    key, others = comparable_key(better), []
    for run, condition in dict.fromkeys((result.run, result.condition) for result in (first, second)):
        alike = results_of(run, condition=condition, protocol=better.protocol)
        left_out = {first, second} | partial_among(alike)
        others += [result for result in alike if result not in left_out and comparable_key(result) == key]
    return Comparison(descriptions.labels([first, second]), shared, evidence_against(better, others))
