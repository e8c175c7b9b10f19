from speechlab.experiments.models.results import Result, Score
from speechlab.experiments.models.runs import (
    FeatureSet,
    Milestone,
    RecogniserFile,
    Run,
    Share,
    Snapshot,
    Step,
    Unit,
)

__all__ = [
    "FeatureSet",
    "Milestone",
    "RecogniserFile",
    "Result",
    "Run",
    "Score",
    "Share",
    "Snapshot",
    "Step",
    "Unit",
]
