from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("corpus", "0003_start_the_record")]

    operations = [migrations.DeleteModel(name="Erasure")]
