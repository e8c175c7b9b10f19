import uuid
from collections import Counter
from datetime import timedelta
from itertools import pairwise

from django.utils import timezone

from speechlab.corpus.models import Recording, Speaker, english_digits
from speechlab.corpus.word_requests import ask_again, open_requests, reachable
from tests.studio.visitors import Visitor
from tests.support.studies import work


def test_words_come_in_shuffled_rounds_that_differ_between_speakers(study, invitation):
    study.words, study.takes = english_digits(), 5
    study.save()
    order, other = Visitor(invitation).prompted(), Visitor(invitation).prompted()
    assert all(sorted(order[first : first + 10]) == study.labels for first in range(0, 50, 10))
    assert all(word != following for word, following in pairwise(order))
    assert order != other


def test_a_redo_is_not_a_new_take_and_an_unusable_take_is_asked_for_again(visitor):
    visitor.upload("1", id=(first := uuid.uuid4()))
    visitor.upload("1", replaces=first)
    visitor.upload("2", audio=b"not audio")
    assert Counter(visitor.prompted()) == {"0": 2, "1": 1, "2": 1}
    work(automatic=False)
    assert Counter(visitor.prompted()) == {"0": 2, "1": 1, "2": 2}


def test_strings_follow_the_words_and_are_stored_as_lists_of_words(study, visitor):
    study.takes, study.strings, study.string_length = 1, 3, 4
    study.save()
    strings = visitor.plan()["prompts"][3:]
    assert Counter(word for each in strings for word in each["text"].split()) == {
        "zero": 4,
        "one": 4,
        "two": 4,
    }
    visitor.upload(strings[0]["transcript"])
    assert len(Recording.objects.get().words) == 4
    assert visitor.plan()["prompts"][3:] == strings[1:]


def test_the_second_sitting_opens_on_another_day(study, visitor):
    study.sittings = 2
    study.save()
    visitor.record_all()
    assert (visitor.plan()["sitting"], visitor.prompted()) == (1, [])
    work(automatic=False)
    assert "another day" in visitor.standing()
    for sitting, left in ((2, 6), (2, 0)):
        Recording.objects.update(created=timezone.now() - timedelta(days=1))
        assert (visitor.plan()["sitting"], len(visitor.prompted())) == (sitting, left)
        visitor.record_all()
    assert Counter(Recording.objects.values_list("sitting__name", flat=True)) == {"1": 6, "2": 6}


def test_words_that_a_curator_asks_for_are_prompted_until_they_are_said(study, visitor):
    visitor.record_all()
    Speaker.objects.create(study=study, name="imported")
    assert reachable(study) == {visitor.speaker.pk}
    ask_again(visitor.speaker, {"0": 2, "2": 1, "1": 1})
    ask_again(visitor.speaker, {"1": 0})
    assert sorted(visitor.prompted()) == ["0", "0", "2"]
    visitor.upload("0")
    assert open_requests([visitor.speaker]) == {visitor.speaker.pk: {"0": 1, "2": 1}}
    visitor.record_all()
    assert visitor.prompted() == []
