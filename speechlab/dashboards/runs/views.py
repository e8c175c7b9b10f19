from django.contrib import messages
from django.core.paginator import Paginator
from django.db import transaction
from django.db.models import Prefetch
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from recognizer.errors import RecognizerError
from recognizer.evaluation.protocols import Protocol
from recognizer.evaluation.provenance import COMPUTED
from recognizer.evaluation.ranking import best_of
from recognizer.evaluation.settings import Settings
from speechlab.corpus.access import require_own, study_view
from speechlab.corpus.models import Role, Study
from speechlab.dashboards import lookups
from speechlab.dashboards.runs import published, questions
from speechlab.dashboards.runs.form import RunForm, initial_like
from speechlab.experiments import reproducing, runs
from speechlab.experiments.models import Result, Run
from speechlab.experiments.reduction import is_reduction_study
from speechlab.experiments.results import listed_runs

PER_PAGE = 25


@study_view()
def run_list(request: HttpRequest, study: Study) -> HttpResponse:
    first = Result.objects.filter(condition=0).brief()
    listed = listed_runs(study).select_related("author")
    listed = listed.prefetch_related(Prefetch("results", first, to_attr="systems"), "sweeps")
    page = Paginator(listed, PER_PAGE).get_page(request.GET.get("page"))
    rows = [(run, best_of(run.systems)) for run in page]  # type: ignore[attr-defined]
    context = {"study": study, "page": page, "rows": rows, "busy": any(run.active for run in page)}
    return render(request, "dashboards/runs.html", context)


@study_view(Role.STUDENT)
def new_run(request: HttpRequest, study: Study) -> HttpResponse:
    if request.method == "POST":
        return _submit(request, RunForm(study, request.POST))
    if like := lookups.number(request, "like"):
        initial = initial_like(lookups.run_of(study, like))
    elif "recipe" in request.GET:
        initial = {"recipe": request.GET["recipe"]}
    else:
        initial = questions.form_values(study, _question(request.GET.get("question", questions.PEOPLE.key)))
    return _form_page(request, RunForm(study, initial=initial))


@require_POST
@study_view(Role.STUDENT)
def ask(request: HttpRequest, study: Study) -> HttpResponse:
    """Start the run that answers a question, unless someone has already done so on this very dataset."""
    question, recipe = _question(request.POST.get("question", "")), request.POST.get("recipe")
    if recipe not in questions.RECIPES:
        raise Http404("There is no such recipe.")
    form = RunForm(study, questions.form_values(study, question, recipe))
    if form.is_valid() and (run := _current_run(study, form.planned[0].settings)):
        return redirect(question.page, study.slug, run.pk)
    return _submit(request, form)


def _question(key: str) -> questions.Question:
    if key not in questions.QUESTIONS:
        raise Http404("There is no such question.")
    return questions.QUESTIONS[key]


def _current_run(study: Study, settings: Settings) -> Run | None:
    """Return a run of these settings, finished or under way, on all the recordings as they are now."""
    sound = listed_runs(study).filter(origin_name=COMPUTED.name, status__in=[*Run.ACTIVE, Run.Status.DONE])
    whole = sound.filter(speaker_ids=[], release=None)
    return next((run for run in whole if run.settings == settings and not run.out_of_date), None)


def _form_page(request: HttpRequest, form: RunForm) -> HttpResponse:
    asked = questions.QUESTIONS.get(form["question"].value())
    context = {"study": form.study, "form": form, "questions": questions.QUESTIONS.values(), "asked": asked}
    return render(request, "dashboards/new_run.html", context)


def _submit(request: HttpRequest, form: RunForm) -> HttpResponse:
    if form.is_valid():
        try:
            return _start(request, form.study, form)
        except RecognizerError as error:
            form.add_error(None, f"This cannot run: {error}.")
    return _form_page(request, form)


@transaction.atomic
def _start(request: HttpRequest, study: Study, form: RunForm) -> HttpResponse:
    title, first = form.cleaned_data["title"], form.planned[0]
    if len(form.planned) == 1:
        question = questions.answered_by(first)
        if not question or question.key != form.cleaned_data["question"]:
            return redirect("dashboards:run", study.slug, _start_like(request, first, title).pk)
        title = title or ": ".join(filter(None, [question.title, first.settings.preset]))
        return redirect(question.page, study.slug, _start_like(request, first, title).pk)
    started = [
        _start_like(request, run, ": ".join(filter(None, [title, _varied(run)]))) for run in form.planned
    ]
    templates = form.cleaned_data["protocol"] == "takes"
    sweep = study.sweeps.create(title=title or f"Sweep of {len(started)} runs", templates=templates)
    sweep.runs.set(started)
    return redirect("dashboards:sweep", study.slug, sweep.pk)


def _varied(run: Run) -> str:
    protocol, endpoints = run.settings.protocol, run.settings.endpoints
    return ", ".join(filter(None, [protocol and Protocol.stored(protocol).full_title, endpoints]))[:48]


def _start_like(request: HttpRequest, run: Run, title: str) -> Run:
    reproducing.require_repeatable(run)
    chosen = {"speaker_ids": run.speaker_ids, "release": run.release}
    return runs.start(run.study, run.settings, author=request.user, title=title, **chosen)


@require_POST
@study_view(Role.STUDENT)
def compare_published(request: HttpRequest, study: Study) -> HttpResponse:
    """Start systems A, B and C, unless someone has already done so on this very dataset."""
    try:
        settings = published.settings_for(study)
        run = _current_run(study, settings)
        run = run or runs.start(study, settings, author=request.user, title=published.TITLE)
    except RecognizerError as error:
        messages.error(request, f"The published systems cannot be compared yet: {error}.")
        return redirect("dashboards:study", study.slug)
    return redirect("dashboards:run", study.slug, run.pk)


@require_POST
@study_view(Role.STUDENT)
def size(request: HttpRequest, study: Study) -> HttpResponse:
    form = RunForm(study, request.POST)
    form.full_clean()
    return render(request, "dashboards/run_size.html", {"form": form})


@require_POST
@study_view(Role.STUDENT)
def act(request: HttpRequest, study: Study, pk: int, action: str) -> HttpResponse:
    run = lookups.run_of(study, pk)
    run = run.listed
    if action in ("cancel", "keep", "delete"):
        require_own(study, request.user, run.author_id)
    try:
        match action:
            case "again":
                run = _start_like(request, run, run.title)
            case "reproduce":
                run = reproducing.reproduce(run, author=request.user)
            case "cancel":
                runs.cancel(run)
                if is_reduction_study(run):
                    return redirect("lab:reduction", study.slug, run.pk)
            case "keep":
                study.runs.filter(pk=run.pk).update(automatic=False)
                messages.success(request, f"{run} will be kept, and its addresses with it.")
            case "delete":
                messages.success(request, f"{run} was deleted. Its recordings were kept.")
                runs.delete(run)
                study.sweeps.filter(runs=None).delete()
                return redirect("dashboards:runs", study.slug)
    except RecognizerError as error:
        messages.error(request, f"This cannot run again: {error}.")
    return redirect("dashboards:run", study.slug, run.pk)
