import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("experiments", "0003_keep_the_systems_of_runs")]

    operations = [
        migrations.RenameModel("TemplateSet", "FeatureSet"),
        migrations.AlterField(
            "featureset",
            "speaker",
            models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="feature_sets", to="corpus.speaker"
            ),
        ),
        migrations.RenameField("run", "twin_of", "uncurated_of"),
        migrations.AlterField(
            "run",
            "uncurated_of",
            models.OneToOneField(
                blank=True,
                help_text="Set on the hidden run that repeats another on the dataset as collected.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="uncurated",
                to="experiments.run",
            ),
        ),
        migrations.AddField(
            "run",
            "outside",
            models.BooleanField(default=False, help_text="Its transcripts were imported, not computed."),
        ),
    ]
