"""Compiles a query to SQL once, for paths as hot as an upload's.

The ORM takes about ten times as long to build and compile a small query as the database takes to run it.
"""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass
from functools import wraps
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, QuerySet, Value

P = ParamSpec("P")
Row = TypeVar("Row")


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Make a function that builds a queryset return its rows instead, and call it only once.

    That call gets a placeholder for each argument, so the function may only pass its arguments on to filters.
    Arguments are positional, and are numbers, strings, UUIDs or dates, but never None.
    """
    statement: _Statement | None = None

    @wraps(build)
    def fetch(*values: Any) -> list[Row]:
        nonlocal statement
        if statement is None:
            placeholders = (
                _Placeholder(index, Value(value).output_field) for index, value in enumerate(values)
            )
            statement = _Statement(build(*placeholders))  # type: ignore[call-arg,arg-type]
        return statement.fetch(values)

    return fetch  # type: ignore[return-value]


@dataclass(frozen=True)
class _Argument:
    """Stands among a statement's parameters for one of the function's arguments."""

    index: int
    field: Field


class _Placeholder(Expression):
    def __init__(self, index: int, output_field: Field) -> None:
        super().__init__(output_field)
        self.index = index

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        return "%s", [_Argument(self.index, self.output_field)]


class _Statement:
    """A compiled queryset. Django still runs it and builds its rows, from copies that skip the compiling."""

    def __init__(self, queryset: Any) -> None:
        self._queryset = queryset
        self._compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self._sql, self._parameters = self._compiler.as_sql()

    def fetch(self, values: tuple[Any, ...]) -> list[Any]:
        connection = connections[DEFAULT_DB_ALIAS]  # each thread has its own
        parameters = tuple(
            each.field.get_db_prep_value(values[each.index], connection)
            if isinstance(each, _Argument)
            else each
            for each in self._parameters
        )
        compiler, query = copy(self._compiler), copy(self._queryset.query)
        compiler.connection, compiler.as_sql = connection, lambda: (self._sql, parameters)
        query.get_compiler = lambda *_, **__: compiler
        queryset = type(self._queryset)(self._queryset.model, query, DEFAULT_DB_ALIAS)
        queryset._fields = self._queryset._fields
        return list(self._queryset._iterable_class(queryset))
