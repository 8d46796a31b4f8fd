import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0009_spaces"),
        ("memory", "0011_provider_fields_and_withdrawals"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="collection",
            name="one_collection_per_owner",
        ),
        migrations.AddField(
            model_name="collection",
            name="space",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.space"
            ),
        ),
        migrations.AddField(
            model_name="memory",
            name="by_agent",
            field=models.BooleanField(
                db_default=False, default=False, help_text="The agent promised, decided or did it."
            ),
        ),
        migrations.AddConstraint(
            model_name="collection",
            constraint=models.UniqueConstraint(
                fields=("tenant", "user", "agent", "space"), name="one_collection_per_owner", nulls_distinct=False
            ),
        ),
    ]
