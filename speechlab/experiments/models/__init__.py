from speechlab.experiments.models.listening import ListeningTest, Trial
from speechlab.experiments.models.recognisers import Manner, StoredRecogniser
from speechlab.experiments.models.results import Result, Score
from speechlab.experiments.models.runs import (
    FeatureSet,
    Milestone,
    Run,
    Share,
    Snapshot,
    Step,
    Unit,
)

__all__ = [
    "FeatureSet",
    "ListeningTest",
    "Manner",
    "Milestone",
    "Result",
    "Run",
    "Score",
    "Share",
    "Snapshot",
    "Step",
    "StoredRecogniser",
    "Trial",
    "Unit",
]
