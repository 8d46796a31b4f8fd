import django.contrib.postgres.fields
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memory", "0005_web_app"),
    ]

    operations = [
        migrations.AddField(
            model_name="memory",
            name="labels",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.TextField(),
                default=list,
                help_text="Mem0's ids other than the user's, as name=value.",
                size=None,
            ),
        ),
        migrations.AlterField(
            model_name="consolidationrun",
            name="trigger",
            field=models.CharField(
                choices=[
                    ("session_end", "Session End"),
                    ("idle", "Idle"),
                    ("eviction", "Eviction"),
                    ("exchange", "Exchange"),
                    ("manual", "Manual"),
                    ("write", "Write"),
                    ("edit", "Edit"),
                    ("tool", "Tool"),
                    ("review", "Review"),
                    ("nightly", "Nightly"),
                    ("decay", "Decay"),
                    ("import", "Import"),
                    ("feedback", "Feedback"),
                ],
                max_length=16,
            ),
        ),
    ]
