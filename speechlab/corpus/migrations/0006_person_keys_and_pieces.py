from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("corpus", "0005_study_contact"),
    ]

    operations = [
        migrations.AddField(
            model_name="recording",
            name="held_from_analysis",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="recording",
            name="held_from_release",
            field=models.BooleanField(default=False, editable=False),
        ),
        migrations.AddField(
            model_name="recording",
            name="source_sha256",
            field=models.CharField(blank=True, editable=False, max_length=64),
        ),
        migrations.AddField(
            model_name="recording",
            name="source_start",
            field=models.FloatField(default=0, editable=False, help_text="In seconds."),
        ),
        migrations.AddField(
            model_name="speaker",
            name="person",
            field=models.CharField(
                default="",
                editable=False,
                help_text="Their key in the record of decisions. It outlives this row, and passes to their next.",
                max_length=32,
            ),
        ),
        migrations.AlterField(
            model_name="decision",
            name="kind",
            field=models.CharField(
                choices=[
                    ("consent", "Consent"),
                    ("naming", "Change of name"),
                    ("void", "Request that was never saved"),
                    ("erasure", "Erasure of takes"),
                    ("withdrawal", "Withdrawal"),
                    ("deletion", "Deletion of the study"),
                ],
                max_length=10,
            ),
        ),
        migrations.AddIndex(
            model_name="speaker",
            index=models.Index(fields=["study", "person"], name="corpus_spea_study_i_d7170d_idx"),
        ),
    ]
