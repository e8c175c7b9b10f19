from tests.access.visitors import CURATOR, NOBODY, OWNER, VIEWER

ROUTES = [
    (NOBODY, "join reset_password"),
    (VIEWER, "recordings workbench clip queue log coverage speaker"),
    (CURATOR, "bulk edit undo ask rename merge"),
    (OWNER, "erase confirm_licence consent members"),
]
