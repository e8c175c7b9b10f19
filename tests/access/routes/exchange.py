from tests.access.visitors import ADMIN, CURATOR, VIEWER

ROUTES = [
    (VIEWER, "index"),
    (CURATOR, "receive upload listen marked left_out discard undo export release"),
    (ADMIN, "new"),
]
EMPTY_HERE = "listen marked"
