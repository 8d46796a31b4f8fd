import django.contrib.postgres.fields
import django.contrib.postgres.functions
import django.db.models.deletion
import django.db.models.expressions
import django.db.models.lookups
from django.db import migrations, models

from agents.scope import isolate


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0002_short_term_memory"),
        ("memory", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Procedure",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("task_type", models.TextField()),
                ("tools", django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), size=None)),
                ("runs", models.PositiveBigIntegerField(default=0)),
                ("successes", models.PositiveBigIntegerField(default=0)),
                ("total_ms", models.FloatField(default=0)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ScratchEntry",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("key", models.TextField()),
                ("value", models.JSONField(null=True)),
                ("updated_at", models.DateTimeField()),
                ("expires_at", models.DateTimeField(db_index=True)),
            ],
            options={
                "verbose_name_plural": "scratchpad entries",
            },
        ),
        migrations.CreateModel(
            name="ToolRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("digest", models.TextField(help_text="Of the caller's id, which may name a user.")),
            ],
        ),
        migrations.AddField(
            model_name="memory",
            name="archived_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="message",
            name="completion_tokens",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="message",
            name="error",
            field=models.TextField(blank=True, help_text="Why it has no reply."),
        ),
        migrations.AddField(
            model_name="message",
            name="listing",
            field=models.BooleanField(default=False, help_text="A reply that lists memories, and may be out of date."),
        ),
        migrations.AddField(
            model_name="message",
            name="model",
            field=models.TextField(blank=True, help_text="The one that wrote this reply in chat."),
        ),
        migrations.AddField(
            model_name="message",
            name="off_record",
            field=models.BooleanField(default=False, help_text="Never recalled or learned from."),
        ),
        migrations.AddField(
            model_name="message",
            name="prompt_tokens",
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name="message",
            name="tool_call_id",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="message",
            name="tool_calls",
            field=models.JSONField(default=list),
        ),
        migrations.AddField(
            model_name="session",
            name="cleared_count",
            field=models.PositiveIntegerField(default=0, help_text="Leading messages that prompts leave out."),
        ),
        migrations.AddField(
            model_name="session",
            name="incognito",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="session",
            name="running_summary",
            field=models.TextField(blank=True, help_text="Of what has left the window, for prompts."),
        ),
        migrations.AddField(
            model_name="session",
            name="seal",
            field=models.UUIDField(
                db_default=django.contrib.postgres.functions.RandomUUID(),
                help_text="Encrypts cached copies. Replaced whenever stored words change.",
            ),
        ),
        migrations.AddField(
            model_name="session",
            name="summarized_count",
            field=models.PositiveIntegerField(default=0, help_text="Leading messages that it covers."),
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
                ],
                max_length=16,
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(
                    ("outdated", False),
                    ("status", "active"),
                    models.Q(
                        ("pinned", True),
                        ("importance__gte", 0.7),
                        django.db.models.lookups.GreaterThan(
                            django.db.models.expressions.CombinedExpression(models.F("traits"), "&", models.Value(80)),
                            0,
                        ),
                        _connector="OR",
                    ),
                ),
                fields=["collection"],
                name="memory_in_profile",
            ),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(condition=models.Q(("incognito", True)), fields=["active_at"], name="session_incognito"),
        ),
        migrations.AddField(
            model_name="procedure",
            name="collection",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.collection"
            ),
        ),
        migrations.AddField(
            model_name="procedure",
            name="memory",
            field=models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.memory"
            ),
        ),
        migrations.AddField(
            model_name="procedure",
            name="tenant",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.tenant"),
        ),
        migrations.AddField(
            model_name="scratchentry",
            name="session",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.session"
            ),
        ),
        migrations.AddField(
            model_name="scratchentry",
            name="tenant",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.tenant"),
        ),
        migrations.AddField(
            model_name="toolrun",
            name="procedure",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.procedure"
            ),
        ),
        migrations.AddField(
            model_name="toolrun",
            name="tenant",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.tenant"),
        ),
        migrations.AddConstraint(
            model_name="scratchentry",
            constraint=models.UniqueConstraint(fields=("session", "key"), name="one_value_per_key"),
        ),
        migrations.AddConstraint(
            model_name="toolrun",
            constraint=models.UniqueConstraint(fields=("procedure", "digest"), name="one_run_per_id"),
        ),
        isolate("memory_procedure"),
        isolate("memory_scratchentry"),
        isolate("memory_toolrun"),
    ]
