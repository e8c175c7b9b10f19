from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("corpus", "0007_move_names_into_the_record")]

    operations = [migrations.RemoveField(model_name="speaker", name="former_name_digests")]
