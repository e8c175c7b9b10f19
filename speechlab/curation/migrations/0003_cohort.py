from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("curation", "0002_moves_and_class_links")]
    operations = [
        migrations.RenameField("screening", "panel", "cohort"),
        migrations.AlterField(
            "screening",
            "cohort",
            models.PositiveIntegerField(default=0, help_text="How many speakers the cohort had."),
        ),
    ]
