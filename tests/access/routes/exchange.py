from tests.access.visitors import ADMIN, CURATOR, VIEWER

ROUTES = [
    (VIEWER, "index"),
    (CURATOR, "receive upload discard export release"),
    (ADMIN, "new"),
]
