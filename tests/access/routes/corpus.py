from tests.access.visitors import VIEWER

ROUTES = [
    (VIEWER, "audio"),
]
