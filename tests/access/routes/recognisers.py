from tests.access.visitors import CURATOR, VIEWER

ROUTES = [(VIEWER, "thresholds"), (CURATOR, "offer download")]
EMPTY_HERE = "thresholds"
