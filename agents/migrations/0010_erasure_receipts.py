import uuid

import django.db.models.deletion
from django.db import migrations, models

from agents.scope import isolate


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0009_spaces"),
    ]

    operations = [
        migrations.CreateModel(
            name="ErasureReceipt",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, unique=True, verbose_name="number")),
                (
                    "subject",
                    models.CharField(
                        choices=[("user", "An end user"), ("space", "A space"), ("tenant", "A tenant")],
                        max_length=16,
                        verbose_name="erased",
                    ),
                ),
                ("actor", models.TextField()),
                ("reference", models.TextField(blank=True)),
                ("counts", models.JSONField(default=dict)),
                ("created_at", models.DateTimeField(auto_now_add=True, verbose_name="when")),
                (
                    "tenant",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.tenant"
                    ),
                ),
            ],
        ),
        isolate("agents_erasurereceipt"),
    ]
