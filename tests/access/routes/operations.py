from tests.access.visitors import ADMIN, EVERYONE

ROUTES = [
    (EVERYONE, "health"),
    (ADMIN, "status retry"),
]
