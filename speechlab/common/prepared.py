"""Compiles a query to SQL once, for paths as hot as an upload's.

The ORM takes about ten times as long to build and compile a small query as the database takes to run it.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, wraps
from operator import itemgetter
from typing import Any, ParamSpec, TypeVar

from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import Expression, Field, Model, QuerySet, Value
from django.db.models.query import (
    FlatValuesListIterable,
    ModelIterable,
    ValuesListIterable,
    get_related_populators,
)

P = ParamSpec("P")
Row = TypeVar("Row")
M = TypeVar("M", bound=Model)


def prepared(build: Callable[P, QuerySet[Any, Row]]) -> Callable[P, list[Row]]:
    """Make a function that builds a queryset return its rows instead, and call it only once.

    That call gets a placeholder for each argument, so the function may only pass its arguments on to filters.
    Arguments are positional, and are numbers, strings, UUIDs or dates, but never None. The queryset selects
    models, with `select_related` and `only` if need be, or ends in `values_list`. It goes straight to the
    driver, so Django's query log does not show it.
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


def insert(instance: M) -> M:
    """Store a new instance and set its id. Use it only for a model with no `save` or signals of its own."""
    connection = connections[DEFAULT_DB_ALIAS]
    if not connection.features.can_return_columns_from_insert:  # SQLite before 3.35
        instance.save(force_insert=True)
        return instance
    key = connection.ops.quote_name(str(instance._meta.pk.column))
    with connection.cursor() as cursor:
        cursor.execute(f"{_insertion(type(instance))} RETURNING {key}", list(_values(instance).values()))
        (instance.pk,) = cursor.fetchone()
    instance._state.adding, instance._state.db = False, DEFAULT_DB_ALIAS
    return instance


def insert_many(common: Model, rows: Sequence[Mapping[str, object]]) -> None:
    """Store a copy of an unsaved instance for each row, which changes some of its fields.

    A row's keys are attribute names, such as `speaker_id`. Its values are text, numbers or None.
    """
    values = _values(common)
    with connections[DEFAULT_DB_ALIAS].cursor() as cursor:
        cursor.executemany(_insertion(type(common)), [list({**values, **row}.values()) for row in rows])


def _values(instance: Model) -> dict[str, Any]:
    connection = connections[DEFAULT_DB_ALIAS]
    return {
        field.attname: field.get_db_prep_save(field.pre_save(instance, True), connection)
        for field in _inserted_fields(type(instance))
    }


@cache
def _inserted_fields(model: Any) -> list[Any]:
    return [field for field in model._meta.concrete_fields if not field.primary_key]


@cache
def _insertion(model: Any) -> str:
    quote, fields = connections[DEFAULT_DB_ALIAS].ops.quote_name, _inserted_fields(model)
    columns, marks = ", ".join(quote(field.column) for field in fields), ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {quote(model._meta.db_table)} ({columns}) VALUES ({marks})"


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
    """A queryset's SQL, with all that Django would work out again each time to turn its rows into objects."""

    def __init__(self, queryset: Any) -> None:
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self._sql, self._parameters = compiler.as_sql()
        if compiler.connection.vendor == "sqlite":  # Django's cursor would do this each time
            self._sql %= ("?",) * len(self._parameters)
        columns = [column for column, *_ in compiler.select]
        self._converters = list(compiler.get_converters(columns).items())
        self._make = _row_maker(queryset, compiler)

    def fetch(self, values: tuple[Any, ...]) -> list[Any]:
        connection: Any = connections[DEFAULT_DB_ALIAS]  # each thread has its own
        parameters = [
            each.field.get_db_prep_value(values[each.index], connection)
            if isinstance(each, _Argument)
            else each
            for each in self._parameters
        ]
        connection.close_if_health_check_failed()
        connection.ensure_connection()
        with connection.wrap_database_errors:
            rows = list(map(list, connection.connection.execute(self._sql, parameters).fetchall()))
        for row in rows:
            for position, (converters, column) in self._converters:
                for convert in converters:
                    row[position] = convert(row[position], column, connection)
        return list(map(self._make, rows))


def _row_maker(queryset: Any, compiler: Any) -> Callable[[list[Any]], Any]:
    if queryset._iterable_class is FlatValuesListIterable:
        return itemgetter(0)
    if queryset._iterable_class is ValuesListIterable:
        return tuple
    if queryset._iterable_class is not ModelIterable or queryset.query.annotation_select:
        raise TypeError("A prepared query selects models without annotations, or uses values_list.")
    own = compiler.klass_info["select_fields"]
    names = [compiler.select[position][0].target.attname for position in own]
    related = get_related_populators(compiler.klass_info, compiler.select, DEFAULT_DB_ALIAS)  # type: ignore[call-arg]

    def make(row: list[Any]) -> Any:
        instance = queryset.model.from_db(DEFAULT_DB_ALIAS, names, row[own[0] : own[-1] + 1])
        for populator in related:
            populator.populate(row, instance)
        return instance

    return make
