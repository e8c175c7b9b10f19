"""A prepared query gives what the ORM gives."""

import pytest
from django.db.models import Count, Q

from speechlab.common.prepared import insert, insert_many, prepared
from speechlab.corpus.models import Sitting, Speaker, Study

QUERIES = [
    lambda pk, slug, folder: Study.objects.filter(folder=folder),
    lambda pk, slug, folder: Study.objects.filter(Q(pk__gt=pk) | Q(slug=slug)).values_list("folder", "words"),
    lambda pk, slug, folder: Study.objects.filter(slug__in=[slug, "b"]).values_list(
        "created", Count("speakers")
    ),
    lambda pk, slug, folder: Study.objects.select_for_update().filter(pk=pk).values_list("slug", flat=True),
    lambda pk, slug, folder: Speaker.objects.filter(study=pk).select_related("study").order_by("-name")[:1],
]


@pytest.mark.parametrize("build", QUERIES)
def test_each_call_has_its_own_arguments_and_rows(db, build):
    studies = [Study.objects.create(slug=slug, title=slug) for slug in ("a", "b", "c' %s")]
    for number, study in enumerate([*studies, studies[1]]):
        study.speakers.create(name=f"speaker {number}")
    fetch = prepared(build)
    for study in studies:
        arguments = study.pk, study.slug, study.folder
        assert fetch(*arguments) == list(build(*arguments)) != []


def test_an_inserted_row_is_the_one_that_the_orm_would_make(db):
    study = Study.objects.create(slug="a", title="A")
    fields = {"speaker": study.speakers.create(name="theo"), "capture": {"é": [1]}, "started": study.created}
    ours, theirs = insert(Sitting(**fields)), Sitting.objects.create(**fields)
    rows = {row.pop("id"): row for row in Sitting.objects.values()}
    assert ours.pk != theirs.pk and rows[ours.pk] == rows[theirs.pk]
    ours.save()
    assert Sitting.objects.count() == 2


def test_rows_inserted_together_are_those_that_the_orm_would_make(db):
    study = Study.objects.create(slug="a", title="A")
    theo, ann = (study.speakers.create(name=name) for name in ("theo", "ann"))
    common = {"capture": {"é": [1]}, "started": study.created}
    rows = [{"name": "it's %s", "speaker_id": theo.pk}, {"speaker_id": ann.pk}]
    insert_many(Sitting(**common), rows)
    Sitting.objects.bulk_create(Sitting(**common, **row) for row in rows)
    stored = [row | {"id": None} for row in Sitting.objects.order_by("pk").values()]
    assert stored[:2] == stored[2:] and stored[0] != stored[1]


def test_related_rows_come_with_their_types_and_no_further_query(db, django_assert_num_queries):
    study = Study.objects.create(slug="a", title="A")
    study.speakers.create(name="theo")
    with django_assert_num_queries(0):
        (speaker,) = prepared(QUERIES[-1])(study.pk, "", study.folder)
        assert (speaker.study.folder, speaker.study.words) == (study.folder, study.words)
