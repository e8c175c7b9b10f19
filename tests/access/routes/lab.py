from tests.access.visitors import CURATOR, STUDENT, VIEWER

ROUTES = [
    (VIEWER, "index teaching listen run reduction"),
    (STUDENT, "start_reduction stress"),
    (CURATOR, "add_noise remove_noise"),
]
EMPTY_HERE = "reduction"
