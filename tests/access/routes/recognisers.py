from tests.access.visitors import CURATOR, VIEWER

ROUTES = [(VIEWER, "use thresholds"), (CURATOR, "offer download")]
EMPTY_HERE = "thresholds"
