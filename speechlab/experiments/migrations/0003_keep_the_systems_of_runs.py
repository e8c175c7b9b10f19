"""Runs keep the systems that their settings came to, and unfinished ones are planned again."""

from typing import Any

from django.db import migrations

TASKS = "speechlab.experiments.tasks"
PARTS = ("features", "matcher", "protocol", "endpoints")
PUBLISHED = {
    ("ar16", "aligned"): "system-a",
    ("linear17", "dtw-basic"): "system-b",
    ("bark17", "dtw-basic"): "system-b",
    ("etsi-afe", "hmm"): "system-c",
}


def recipe_of(run: Any, result: Any) -> str:
    """Return the name that a result's recipe has now. What was `recommended` is `adapted`."""
    named = [name.lower() for name in run.settings_json.get("features", ())]
    if (published := PUBLISHED.get((result.features, result.matcher))) in named:
        return str(published)
    default = not run.settings_json.get("matchers") and named in ([], ["recommended"])
    return "adapted" if default and result.uses_speaker else ""


def upgrade(apps: Any, schema_editor: Any) -> None:
    jobs = apps.get_model("jobs", "Job").objects
    for run in apps.get_model("experiments", "Run").objects.all():
        for result in (
            run.results.filter(condition=0).order_by("system").only("run", "system", "uses_speaker", *PARTS)
        ):
            recipe = recipe_of(run, result)
            run.results.filter(system=result.system).update(recipe=recipe)
            system = {name: getattr(result, name) for name in PARTS} | {"recipe": recipe}
            run.planned_systems.append({"system": system, "asked": True})
        batches = jobs.filter(task=f"{TASKS}.run_batch", group=f"run-{run.pk}").exclude(state="done")
        if run.status == "running":
            run.steps.all().delete()
            run.results.all().delete()
            run.status, run.started, run.generation = "queued", None, run.generation + 1
            jobs.create(
                task=f"{TASKS}.plan_run",
                arguments={"run_id": run.pk, "generation": run.generation},
                queue="evaluation",
                group=f"run-{run.pk}",
                priority=int(run.automatic),
            )
        batches.delete()
        run.save()


class Migration(migrations.Migration):
    dependencies = [("experiments", "0002_fitted_recognisers"), ("jobs", "0002_fair_shares")]
    operations = [migrations.RunPython(upgrade, migrations.RunPython.noop)]
