"""Who may use each route, from one module for each URL namespace. An unlisted route fails the walk.

The walk has no real token, so a route that takes one must let nobody in. It finds nothing to show at the
routes in a module's `EMPTY_HERE`, and checks only that they refuse.
"""

from importlib import import_module
from pathlib import Path

_APPS = {
    path.stem: import_module(f"tests.access.routes.{path.stem}")
    for path in sorted(Path(__file__).with_name("routes").glob("*.py"))
}
EXPECTED = {
    f"{app}:{name}": visitors
    for app, module in _APPS.items()
    for visitors, names in module.ROUTES
    for name in names.split()
}
EMPTY_HERE = {
    f"{app}:{name}" for app, module in _APPS.items() for name in getattr(module, "EMPTY_HERE", "").split()
}
