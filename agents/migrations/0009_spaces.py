import django.db.models.deletion
from django.db import migrations, models

from agents.scope import isolate


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0008_providers"),
    ]

    operations = [
        migrations.AddField(
            model_name="agent",
            name="learns_own_work",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="Also learn what it promised, decided and did, from its replies and tool results.",
            ),
        ),
        migrations.CreateModel(
            name="Space",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.tenant"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="apikey",
            name="space",
            field=models.ForeignKey(
                blank=True,
                help_text="Likewise.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="agents.space",
            ),
        ),
        migrations.CreateModel(
            name="SpaceMember",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "space",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="members",
                        to="agents.space",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.tenant"
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.enduser"
                    ),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="space",
            constraint=models.UniqueConstraint(fields=("tenant", "name"), name="one_space_per_name"),
        ),
        migrations.AddConstraint(
            model_name="spacemember",
            constraint=models.UniqueConstraint(fields=("space", "user"), name="one_place_per_member"),
        ),
        isolate("agents_space"),
        isolate("agents_spacemember"),
    ]
