"""Runs name their origin, results count their speakers, and an imported result holds its own scores."""

from typing import Any

from django.db import migrations, models


def upgrade(apps: Any, schema_editor: Any) -> None:
    run, result, score, unit = (
        apps.get_model("experiments", name) for name in ("Run", "Result", "Score", "Unit")
    )
    for pk in list(result.objects.values_list("pk", flat=True)):
        row = result.objects.filter(pk=pk)
        counts = row.values_list("by_speaker", flat=True).get().values()
        row.update(speakers_tested=sum(bool(words) for words, *_ in counts))
    run.objects.filter(outside=True).update(origin_name="outside")
    for pk, run_id, name in list(
        result.objects.filter(run__outside=True).values_list("pk", "run", "features")
    ):
        result.objects.filter(pk=pk).update(name=name, features="", recipe="", protocol_spec="")
        units = list(unit.objects.filter(steps__run=run_id).values_list("pk", flat=True))
        score.objects.filter(unit__in=units).update(result=pk, unit=None)
        unit.objects.filter(pk__in=units).delete()
    # PostgreSQL cannot alter a table while checks of its rows are deferred.
    schema_editor.connection.check_constraints(["experiments_score"])


class Migration(migrations.Migration):
    dependencies = [("experiments", "0004_outside_results")]

    operations = [
        migrations.RenameField("result", "system", "row"),
        migrations.RenameField("result", "protocol", "protocol_spec"),
        migrations.RenameField("result", "unadapted", "unadapted_position"),
        migrations.RenameField("result", "uses_speaker", "adapted"),
        migrations.RenameField("result", "speakers", "by_speaker"),
        migrations.AlterField(
            "result", "row", models.PositiveIntegerField(help_text="The number of its system in the run.")
        ),
        migrations.AlterField(
            "result",
            "condition",
            models.PositiveIntegerField(help_text="The number of its acoustic condition in the run."),
        ),
        migrations.AlterField("result", "unadapted_position", models.PositiveIntegerField(null=True)),
        migrations.AddField(
            "result",
            "name",
            models.TextField(blank=True, default="", help_text="Of a system that is known only by its name."),
        ),
        migrations.AddField("result", "speakers_tested", models.PositiveIntegerField(default=0)),
        migrations.AddField(
            "run", "origin_name", models.CharField("origin", max_length=20, default="computed")
        ),
        migrations.AlterField(
            "score",
            "unit",
            models.ForeignKey(
                "experiments.unit", models.CASCADE, null=True, related_name="scores", db_index=False
            ),
        ),
        migrations.AddField(
            "score",
            "result",
            models.ForeignKey("experiments.result", models.CASCADE, null=True, related_name="own_scores"),
        ),
        migrations.RunPython(upgrade),
        migrations.RemoveField("run", "outside"),
    ]
