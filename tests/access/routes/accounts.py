from tests.access.visitors import EVERYONE, NOBODY, SIGNED_IN

ROUTES = [
    (NOBODY, "setup"),
    (EVERYONE, "login admin-login"),
    (SIGNED_IN, "logout password"),
]
