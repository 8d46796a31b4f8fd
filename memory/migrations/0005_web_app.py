import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0004_decay_and_imports"),
    ]

    operations = [
        migrations.AddField(
            model_name="usage",
            name="reasons",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.TextField(),
                default=list,
                help_text="Names of the signals that counted most.",
                size=None,
            ),
        ),
    ]
