import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0001_initial"),
        ("experiments", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="result",
            name="asked",
            field=models.BooleanField(
                default=True, help_text="False if it only stands beside an adapted result."
            ),
        ),
        migrations.AddField(
            model_name="result",
            name="recipe",
            field=models.TextField(
                blank=True, help_text="The preset that the feature and matcher came from."
            ),
        ),
        migrations.AddField(
            model_name="result",
            name="unadapted",
            field=models.PositiveIntegerField(
                help_text="The position of its unadapted counterpart.", null=True
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="agreement",
            field=models.JSONField(help_text="How it compares with that run.", null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="opened",
            field=models.DateTimeField(blank=True, help_text="When someone last looked at it.", null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="planned_systems",
            field=models.JSONField(default=list, help_text="What the settings came to at the time."),
        ),
        migrations.AddField(
            model_name="run",
            name="reproduces",
            field=models.PositiveBigIntegerField(help_text="The run that it computes again.", null=True),
        ),
        migrations.AddField(
            model_name="run",
            name="versions",
            field=models.JSONField(default=dict, help_text="Of the code, libraries and models that made it."),
        ),
        migrations.AddField(
            model_name="unit",
            name="recordings",
            field=models.PositiveIntegerField(default=0, help_text="Of the speakers whom it tests."),
        ),
        migrations.CreateModel(
            name="RecogniserFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=64, unique=True)),
                ("path", models.CharField(max_length=200)),
                (
                    "study",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="recogniser_files",
                        to="corpus.study",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Share",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("recordings", models.PositiveIntegerField()),
                ("outcomes", models.JSONField()),
                (
                    "step",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="shares",
                        to="experiments.step",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("step", "number"), name="one_share_per_number")
                ],
            },
        ),
    ]
