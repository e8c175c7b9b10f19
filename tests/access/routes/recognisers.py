from tests.access.visitors import CURATOR, STUDENT, VIEWER

ROUTES = [
    (VIEWER, "use client recogniser recognise thresholds offer"),
    (STUDENT, "train train_again delete"),  # The recogniser is the student's own.
    (CURATOR, "file keep download"),
]
EMPTY_HERE = "thresholds"
