import uuid

import django.db.models.deletion
import django.utils.timezone
import pgvector.django.vector
from django.db import migrations, models

from agents.scope import isolate


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0003_decay_and_imports"),
        ("memory", "0003_mark_existing_rows"),
    ]

    operations = [
        migrations.CreateModel(
            name="DecayRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("as_of", models.DateTimeField()),
                ("actor", models.TextField()),
                ("counts", models.JSONField(default=dict)),
                ("reached", models.BigIntegerField(default=0, help_text="The last collection that is done.")),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ImportJob",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, unique=True)),
                ("actor", models.JSONField(help_text="Who started it, and what they may reach.")),
                ("options", models.JSONField(default=dict)),
                ("size", models.PositiveBigIntegerField(default=0)),
                ("digest", models.TextField(blank=True, help_text="Of a file that a command reads, to know it again.")),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("retrying", "Retrying"),
                            ("succeeded", "Succeeded"),
                            ("failed", "Failed"),
                            ("undone", "Undone"),
                        ],
                        default="queued",
                        max_length=16,
                    ),
                ),
                ("format", models.TextField(blank=True)),
                (
                    "total",
                    models.PositiveBigIntegerField(
                        help_text="Records, once the file has been read through.", null=True
                    ),
                ),
                ("done", models.PositiveBigIntegerField(default=0)),
                ("counts", models.JSONField(default=dict)),
                ("warnings", models.JSONField(default=list)),
                ("error", models.TextField(blank=True)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("lease", models.UUIDField(help_text="Only its holder may commit.", null=True)),
                (
                    "due_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="The next attempt, or the end of the lease."
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
            ],
            options={
                "verbose_name": "import",
            },
        ),
        migrations.CreateModel(
            name="SkippedRecord",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("where", models.TextField()),
                ("reason", models.TextField()),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Tombstone",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "digest",
                    models.TextField(help_text="Keyed with SECRET_KEY, so the database alone cannot confirm a guess."),
                ),
                ("memory", models.UUIDField(help_text="The id that a replayed write is answered with.", null=True)),
                ("forgotten_at", models.DateTimeField()),
            ],
        ),
        migrations.CreateModel(
            name="UploadPart",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("number", models.PositiveIntegerField()),
                ("content", models.BinaryField()),
            ],
        ),
        migrations.AddField(
            model_name="collection",
            name="forgot_at",
            field=models.DateTimeField(help_text="When something was last forgotten.", null=True),
        ),
        migrations.AddField(
            model_name="collection",
            name="spare_embedder",
            field=models.TextField(blank=True, help_text="The model that made every spare vector."),
        ),
        migrations.AddField(
            model_name="decision",
            name="origin",
            field=models.UUIDField(help_text="Of an imported fact, so that it is not imported again.", null=True),
        ),
        migrations.AddField(
            model_name="memory",
            name="full_importance",
            field=models.FloatField(help_text="While it is fading: what use would restore.", null=True),
        ),
        migrations.AddField(
            model_name="memory",
            name="renewed_at",
            field=models.DateTimeField(help_text="Last edited or repeated, which restarts its idle time.", null=True),
        ),
        migrations.AddField(
            model_name="memory",
            name="spare_embedding",
            field=pgvector.django.vector.VectorField(
                help_text="From a second model, while `reembed` changes over.", null=True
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
                ],
                max_length=16,
            ),
        ),
        migrations.AddIndex(
            model_name="decision",
            index=models.Index(
                condition=models.Q(("origin__isnull", False)), fields=["origin"], name="decision_by_origin"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("expires_at__isnull", False)), fields=["expires_at"], name="memory_by_expiry"
            ),
        ),
        migrations.AddField(
            model_name="decayrun",
            name="tenant",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.tenant"),
        ),
        migrations.AddField(
            model_name="importjob",
            name="collection",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.collection"
            ),
        ),
        migrations.AddField(
            model_name="importjob",
            name="tenant",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.tenant"),
        ),
        migrations.AddField(
            model_name="skippedrecord",
            name="job",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="skipped", to="memory.importjob"
            ),
        ),
        migrations.AddField(
            model_name="skippedrecord",
            name="tenant",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.tenant"),
        ),
        migrations.AddField(
            model_name="tombstone",
            name="collection",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.collection"
            ),
        ),
        migrations.AddField(
            model_name="tombstone",
            name="tenant",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.tenant"),
        ),
        migrations.AddField(
            model_name="uploadpart",
            name="job",
            field=models.ForeignKey(
                db_index=False, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.importjob"
            ),
        ),
        migrations.AddField(
            model_name="uploadpart",
            name="tenant",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.tenant"),
        ),
        migrations.AddConstraint(
            model_name="tombstone",
            constraint=models.UniqueConstraint(fields=("collection", "digest"), name="one_tombstone_per_digest"),
        ),
        migrations.AddConstraint(
            model_name="uploadpart",
            constraint=models.UniqueConstraint(fields=("job", "number"), name="one_part_per_number"),
        ),
        isolate("memory_decayrun"),
        isolate("memory_importjob"),
        isolate("memory_skippedrecord"),
        isolate("memory_tombstone"),
        isolate("memory_uploadpart"),
    ]
