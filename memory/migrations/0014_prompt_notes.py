import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0013_session_titles"),
    ]

    operations = [
        migrations.AddField(
            model_name="memory",
            name="notes",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.IntegerField(),
                help_text="For prompts: see memory/text/prompt_notes.py.",
                null=True,
                size=None,
            ),
        ),
    ]
