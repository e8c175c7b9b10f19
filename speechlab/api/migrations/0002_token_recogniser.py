from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("api", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="token",
            name="recogniser",
            field=models.CharField(
                blank=True,
                help_text="As study/name, the only kept recogniser that it may call.",
                max_length=130,
            ),
        ),
    ]
