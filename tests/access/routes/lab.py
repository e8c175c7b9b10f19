from tests.access.visitors import CURATOR, VIEWER

ROUTES = [
    (VIEWER, "index listen run reduction"),
    (CURATOR, "add_noise remove_noise start_reduction"),
]
EMPTY_HERE = "reduction"
