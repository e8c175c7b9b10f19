"""A pytest plug-in that chooses which database tests CI repeats on PostgreSQL.

On SQLite it notes each test's processor time, and each statement with the line of `speechlab` that sent it.
On PostgreSQL it goes through the tests from the quickest to the slowest. It leaves one out only if it is
slow, never commits, and sends nothing that a chosen test does not send too. So every statement meets
PostgreSQL, as does every migration, and the signal processing and drawing around them are not done twice.
"""

import json
import os
import re
import sys
from functools import lru_cache
from pathlib import Path

import pytest

SLOW_SECONDS = 0.2
_sent = set()


def pytest_addoption(parser):
    parser.addoption("--note-statements", type=Path, metavar="FOLDER")
    parser.addoption("--choose-by-statements", type=Path, metavar="FOLDER")


@lru_cache(maxsize=10_000)
def shape(sql):
    """Its names and keywords, once each, so that the length of a list makes no difference."""
    return " ".join(dict.fromkeys(re.findall(r"[A-Za-z_]+|[<>=|~]+", re.sub(r'SAVEPOINT "\w+"', "", sql))))


def _note(sql):
    frame = sys._getframe()
    while frame:
        module = frame.f_globals.get("__name__", "")
        if module.startswith("speechlab.") and module != "speechlab.common.prepared":
            _sent.add((module, frame.f_lineno, shape(sql)))
            return
        frame = frame.f_back


@pytest.fixture(scope="session", autouse=True)
def _listen_to_the_database(pytestconfig):
    from django.db.backends.utils import CursorWrapper

    from speechlab.common.prepared import _Statement

    with pytest.MonkeyPatch.context() as patch:
        if pytestconfig.option.note_statements:
            execute, fetch = CursorWrapper._execute_with_wrappers, _Statement.fetch
            patch.setattr(
                CursorWrapper,
                "_execute_with_wrappers",
                lambda self, sql, *rest, **named: _note(sql) or execute(self, sql, *rest, **named),
            )
            patch.setattr(_Statement, "fetch", lambda self, values: _note(self._sql) or fetch(self, values))
        yield


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    _sent.clear()
    began = sum(os.times()[:4])
    ran = yield
    if (folder := item.config.option.note_statements) and item.get_closest_marker("database"):
        with (folder / f"{os.getpid()}.jsonl").open("a") as notes:
            print(json.dumps([item.nodeid, sum(os.times()[:4]) - began, list(_sent)]), file=notes)
    return ran


def commits(item):
    mark = item.get_closest_marker("django_db")
    return "transactional_db" in item.fixturenames or bool(mark and mark.kwargs.get("transaction"))


def needless(notes, committing):
    """Return the tests to leave out. A note is a test's name, its seconds and its statements."""
    covered, left_out = set(), set()
    for name, seconds, statements in sorted(notes, key=lambda note: (note[0] not in committing, note[1])):
        sent = set(map(tuple, statements))
        if seconds > SLOW_SECONDS and name not in committing and sent <= covered:
            left_out.add(name)
        covered |= sent
    return left_out


def pytest_collection_modifyitems(config, items):
    if folder := config.option.choose_by_statements:
        lines = [line for path in sorted(folder.glob("*.jsonl")) for line in path.read_text().splitlines()]
        left_out = needless(map(json.loads, lines), {item.nodeid for item in items if commits(item)})
        config.hook.pytest_deselected(items=[item for item in items if item.nodeid in left_out])
        items[:] = [item for item in items if item.nodeid not in left_out]
