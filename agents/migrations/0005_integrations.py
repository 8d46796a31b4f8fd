import uuid

import django.contrib.postgres.fields
import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

from agents.scope import isolate


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0004_web_app"),
    ]

    operations = [
        migrations.AddField(
            model_name="agent",
            name="provider_url",
            field=models.CharField(
                blank=True, help_text="Its own OpenAI-compatible base URL. Blank: the installation's.", max_length=2000
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="sealed_provider_key",
            field=models.TextField(blank=True, editable=False),
        ),
        migrations.CreateModel(
            name="Webhook",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, editable=False, unique=True)),
                ("url", models.CharField(max_length=2000)),
                (
                    "events",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            choices=[
                                ("memory.added", "Memory Added"),
                                ("memory.updated", "Memory Updated"),
                                ("memory.superseded", "Memory Superseded"),
                                ("memory.forgotten", "Memory Forgotten"),
                                ("run.finished", "Run Finished"),
                                ("run.failed", "Run Failed"),
                                ("user.erased", "User Erased"),
                            ],
                            max_length=32,
                        ),
                        size=None,
                    ),
                ),
                ("enabled", models.BooleanField(default=True)),
                ("sealed_secret", models.TextField(editable=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.tenant"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, unique=True)),
                (
                    "event",
                    models.CharField(
                        choices=[
                            ("memory.added", "Memory Added"),
                            ("memory.updated", "Memory Updated"),
                            ("memory.superseded", "Memory Superseded"),
                            ("memory.forgotten", "Memory Forgotten"),
                            ("run.finished", "Run Finished"),
                            ("run.failed", "Run Failed"),
                            ("user.erased", "User Erased"),
                        ],
                        max_length=32,
                    ),
                ),
                ("data", models.JSONField(default=dict, help_text="Recallery's own ids.")),
                ("sealed_user", models.TextField(blank=True, editable=False)),
                (
                    "status",
                    models.CharField(
                        choices=[("waiting", "Waiting"), ("delivered", "Delivered"), ("failed", "Failed")],
                        default="waiting",
                        max_length=16,
                    ),
                ),
                ("attempts", models.PositiveSmallIntegerField(default=0)),
                ("answer", models.PositiveSmallIntegerField(null=True)),
                ("error", models.TextField(blank=True)),
                ("due_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "agent",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.agent"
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
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.enduser"
                    ),
                ),
                (
                    "webhook",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="deliveries", to="agents.webhook"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "deliveries",
                "indexes": [
                    models.Index(condition=models.Q(("status", "waiting")), fields=["due_at"], name="delivery_waiting")
                ],
            },
        ),
        isolate("agents_webhook"),
        isolate("agents_delivery"),
    ]
