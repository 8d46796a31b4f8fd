import uuid

import django.contrib.postgres.fields
import django.core.serializers.json
import django.db.models.deletion
import django.utils.timezone
import pgvector.django.vector
from django.db import migrations, models

import memory.models.memories
from agents.scope import isolate


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("agents", "0001_initial"),
    ]

    operations = [
        pgvector.django.VectorExtension(),
        migrations.CreateModel(
            name="Collection",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("size", models.PositiveIntegerField(default=0, help_text="Memories of every kind and status.")),
                ("total_length", models.PositiveBigIntegerField(default=0, help_text="Their terms, for BM25.")),
                (
                    "speakers",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                ("embedder", models.TextField(blank=True, help_text="The model that made every vector here.")),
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
            ],
        ),
        migrations.CreateModel(
            name="Entity",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("key", models.TextField(help_text="The name without case or accents.")),
                (
                    "type",
                    models.CharField(
                        choices=[
                            ("person", "Person"),
                            ("place", "Place"),
                            ("organisation", "Organisation"),
                            ("project", "Project"),
                            ("concept", "Concept"),
                            ("event", "Event"),
                            ("decision", "Decision"),
                        ],
                        default="concept",
                        max_length=16,
                    ),
                ),
                ("embedding", pgvector.django.vector.VectorField(null=True)),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.collection",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.tenant"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "entities",
            },
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, help_text="The id that callers see.", unique=True)),
                (
                    "external_id",
                    models.TextField(help_text="The caller's own id, which makes a write repeatable.", null=True),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("semantic", "Semantic"),
                            ("episodic", "Episodic"),
                            ("procedural", "Procedural"),
                            ("excerpt", "Excerpt"),
                        ],
                        default="semantic",
                        max_length=16,
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[("active", "Active"), ("superseded", "Superseded"), ("archived", "Archived")],
                        default="active",
                        max_length=16,
                    ),
                ),
                (
                    "outdated",
                    models.BooleanField(default=False, help_text="An excerpt of something that is no longer so."),
                ),
                ("text", models.TextField()),
                ("summary", models.TextField(blank=True)),
                ("category", models.TextField(blank=True)),
                (
                    "tags",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                (
                    "shared_tags",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.TextField(),
                        default=list,
                        help_text="Those of its tags that came from a relative.",
                        size=None,
                    ),
                ),
                ("metadata", models.JSONField(default=dict)),
                ("importance", models.FloatField(default=0.6)),
                ("confidence", models.FloatField(default=1.0)),
                ("pinned", models.BooleanField(default=False)),
                ("explicit", models.BooleanField(default=False, help_text="The user asked for it to be remembered.")),
                ("occurred_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "stated_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="When it was last said. Decides what is newer."
                    ),
                ),
                ("valid_from", models.DateTimeField(default=django.utils.timezone.now)),
                ("valid_until", models.DateTimeField(null=True)),
                ("expires_at", models.DateTimeField(null=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("updated_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("access_count", models.PositiveIntegerField(default=0)),
                ("last_accessed_at", models.DateTimeField(null=True)),
                ("position", models.PositiveIntegerField(null=True)),
                ("speaker", models.TextField(blank=True)),
                ("traits", models.SmallIntegerField(default=0)),
                ("length", models.PositiveIntegerField(default=0)),
                ("fingerprint", models.BigIntegerField(default=0)),
                ("slot", models.BigIntegerField(help_text="A hash of its subject and attribute.", null=True)),
                (
                    "embedding",
                    pgvector.django.vector.VectorField(help_text="Empty while it awaits a vector.", null=True),
                ),
                (
                    "sketch",
                    models.GeneratedField(
                        db_persist=True,
                        expression=models.Func(
                            "embedding",
                            function="binary_quantize",
                            output_field=memory.models.memories.VaryingBitField(),
                        ),
                        output_field=memory.models.memories.VaryingBitField(),
                    ),
                ),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.collection",
                    ),
                ),
                (
                    "replaced_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="memory.memory",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.tenant"
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "memories",
                "base_manager_name": "objects",
            },
        ),
        migrations.CreateModel(
            name="Link",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "relation",
                    models.CharField(
                        choices=[
                            ("led_to", "Led To"),
                            ("caused_by", "Caused By"),
                            ("related_to", "Related To"),
                            ("blocked_by", "Blocked By"),
                            ("part_of", "Part Of"),
                            ("replaces", "Replaces"),
                            ("enables", "Enables"),
                            ("based_on", "Based On"),
                        ],
                        max_length=16,
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.tenant"
                    ),
                ),
                (
                    "origin",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.memory",
                    ),
                ),
                (
                    "target",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.memory"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ConsolidationRun",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, unique=True)),
                (
                    "trigger",
                    models.CharField(
                        choices=[
                            ("session_end", "Session End"),
                            ("idle", "Idle"),
                            ("eviction", "Eviction"),
                            ("exchange", "Exchange"),
                            ("manual", "Manual"),
                            ("write", "Write"),
                            ("edit", "Edit"),
                            ("review", "Review"),
                            ("nightly", "Nightly"),
                        ],
                        max_length=16,
                    ),
                ),
                ("actor", models.TextField()),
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
                ("start", models.PositiveIntegerField(default=0)),
                ("reached", models.PositiveIntegerField(default=0)),
                ("end", models.PositiveIntegerField(default=0)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("lease", models.UUIDField(help_text="Only its holder may commit.", null=True)),
                (
                    "due_at",
                    models.DateTimeField(
                        default=django.utils.timezone.now, help_text="The next attempt, or the end of the lease."
                    ),
                ),
                ("error", models.TextField(blank=True)),
                ("extractor", models.TextField(blank=True)),
                ("model", models.TextField(blank=True)),
                (
                    "raw_output",
                    django.contrib.postgres.fields.ArrayField(base_field=models.TextField(), default=list, size=None),
                ),
                (
                    "shown",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(),
                        default=list,
                        help_text="Ids of the memories that the model saw.",
                        size=None,
                    ),
                ),
                ("prompt_tokens", models.PositiveBigIntegerField(default=0)),
                ("completion_tokens", models.PositiveBigIntegerField(default=0)),
                ("duration_ms", models.PositiveBigIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.collection"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.tenant"
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.SET_NULL, related_name="+", to="memory.memory"
                    ),
                ),
            ],
            options={
                "verbose_name": "run",
            },
        ),
        migrations.CreateModel(
            name="Mention",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.TextField()),
                ("key", models.TextField(db_index=True)),
                (
                    "entity",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="mentions", to="memory.entity"
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.memory"
                    ),
                ),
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
            name="Message",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("external_id", models.TextField()),
                ("position", models.PositiveIntegerField()),
                (
                    "role",
                    models.CharField(
                        choices=[("user", "User"), ("assistant", "Assistant"), ("system", "System"), ("tool", "Tool")],
                        max_length=16,
                    ),
                ),
                ("name", models.TextField(blank=True)),
                ("content", models.TextField(blank=True)),
                ("at", models.DateTimeField(help_text="When it was said.")),
                (
                    "utc_offset",
                    models.SmallIntegerField(help_text="Minutes, where the caller gave an offset.", null=True),
                ),
                ("recallable", models.BooleanField(default=True, help_text="Whether it is indexed as excerpts.")),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.tenant"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Decision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("uuid", models.UUIDField(default=uuid.uuid4, unique=True)),
                (
                    "verdict",
                    models.CharField(
                        choices=[
                            ("add", "Add"),
                            ("update", "Update"),
                            ("supersede", "Supersede"),
                            ("repeat", "Repeat"),
                            ("ignore", "Ignore"),
                        ],
                        max_length=16,
                    ),
                ),
                ("text", models.TextField(help_text="The candidate.")),
                ("importance", models.FloatField()),
                ("reason", models.TextField()),
                (
                    "compared",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.BigIntegerField(), default=list, help_text="Ids of memories.", size=None
                    ),
                ),
                (
                    "before",
                    models.JSONField(
                        default=dict,
                        encoder=django.core.serializers.json.DjangoJSONEncoder,
                        help_text="What an undo restores.",
                    ),
                ),
                ("start", models.PositiveIntegerField(default=0)),
                ("end", models.PositiveIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("undone_at", models.DateTimeField(null=True)),
                ("undone_by", models.TextField(blank=True)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="decisions",
                        to="memory.consolidationrun",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.tenant"
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.memory"
                    ),
                ),
                (
                    "message",
                    models.ForeignKey(
                        null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.message"
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Posting",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("term", models.TextField(db_collation="C")),
                ("count", models.SmallIntegerField()),
                (
                    "collection",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="memory.collection",
                    ),
                ),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.memory"
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="agents.tenant",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Relation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("predicate", models.TextField()),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.memory"
                    ),
                ),
                (
                    "object",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.entity"
                    ),
                ),
                (
                    "subject",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.entity"
                    ),
                ),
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
            name="Session",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("external_id", models.TextField()),
                ("message_count", models.PositiveIntegerField(default=0)),
                (
                    "claimed_count",
                    models.PositiveIntegerField(default=0, help_text="Leading messages that a run has taken."),
                ),
                ("summary", models.TextField(blank=True, help_text="By the extracting model, for its next run.")),
                (
                    "forgotten_count",
                    models.PositiveIntegerField(default=0, help_text="Leading messages of which only ids remain."),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("active_at", models.DateTimeField(auto_now_add=True, help_text="When a message last arrived.")),
                ("ended_at", models.DateTimeField(null=True)),
                (
                    "collection",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="memory.collection",
                    ),
                ),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.tenant"
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="message",
            name="session",
            field=models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="messages",
                to="memory.session",
            ),
        ),
        migrations.AddField(
            model_name="memory",
            name="session",
            field=models.ForeignKey(
                db_index=False,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="memory.session",
            ),
        ),
        migrations.AddField(
            model_name="consolidationrun",
            name="session",
            field=models.ForeignKey(
                null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.session"
            ),
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("start", models.PositiveIntegerField()),
                ("end", models.PositiveIntegerField()),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="sources", to="memory.memory"
                    ),
                ),
                (
                    "message",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="citations", to="memory.message"
                    ),
                ),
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
            name="Usage",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("score", models.FloatField()),
                (
                    "memory",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="memory.memory"
                    ),
                ),
                (
                    "reply",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="usages", to="memory.message"
                    ),
                ),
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
        migrations.AddConstraint(
            model_name="collection",
            constraint=models.UniqueConstraint(
                fields=("tenant", "user", "agent"), name="one_collection_per_owner", nulls_distinct=False
            ),
        ),
        migrations.AddIndex(
            model_name="entity",
            index=models.Index(condition=models.Q(("embedding", None)), fields=["id"], name="entity_awaiting_vector"),
        ),
        migrations.AddConstraint(
            model_name="entity",
            constraint=models.UniqueConstraint(fields=("collection", "key"), name="one_entity_per_name"),
        ),
        migrations.AddConstraint(
            model_name="link",
            constraint=models.UniqueConstraint(fields=("origin", "target", "relation"), name="one_link_of_a_kind"),
        ),
        migrations.AddIndex(
            model_name="posting",
            index=models.Index(
                fields=["collection", "term"], include=("tenant", "memory", "count"), name="posting_by_term"
            ),
        ),
        migrations.AddIndex(
            model_name="session",
            index=models.Index(
                condition=models.Q(("message_count__gt", models.F("claimed_count"))),
                fields=["active_at"],
                name="session_unclaimed",
            ),
        ),
        migrations.AddConstraint(
            model_name="session",
            constraint=models.UniqueConstraint(fields=("collection", "external_id"), name="one_session_per_id"),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.UniqueConstraint(fields=("session", "external_id"), name="one_message_per_id"),
        ),
        migrations.AddConstraint(
            model_name="message",
            constraint=models.UniqueConstraint(fields=("session", "position"), name="one_message_per_position"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["collection", "id"], include=("tenant", "sketch"), name="memory_sketches"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["collection", "uuid"], name="memory_in_random_order"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["collection", "occurred_at"], name="memory_by_time"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("slot__isnull", False)), fields=["collection", "slot"], name="memory_by_slot"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(fields=["session", "position"], name="memory_by_position"),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("replaced_by__isnull", False)), fields=["replaced_by"], name="memory_by_successor"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("embedding__isnull", True)), fields=["id"], name="memory_awaiting_vector"
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.UniqueConstraint(
                condition=models.Q(("external_id__isnull", False)),
                fields=("collection", "external_id"),
                name="one_memory_per_id",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    ("external_id__isnull", True), ("status", "active"), models.Q(("kind", "excerpt"), _negated=True)
                ),
                fields=("collection", "fingerprint"),
                name="one_active_memory_per_wording",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.CheckConstraint(
                condition=models.Q(("importance__range", (0, 1))), name="importance_is_a_fraction"
            ),
        ),
        migrations.AddIndex(
            model_name="consolidationrun",
            index=models.Index(
                condition=models.Q(("status__in", ["queued", "running", "retrying"])),
                fields=["due_at"],
                name="run_unfinished",
            ),
        ),
        migrations.AddIndex(
            model_name="consolidationrun",
            index=models.Index(condition=models.Q(("status", "failed")), fields=["finished_at"], name="run_failed"),
        ),
        migrations.AddField(
            "memory",
            "packed",
            models.GeneratedField(
                db_persist=True,
                expression=models.Func(
                    output_field=models.BinaryField(),
                    template="int8send(coalesce(session_id, -id)) || int4send(coalesce(position, 0)) || int2send(traits) || int4send(length) || timestamptz_send(occurred_at) || float8send(importance) || int4send(access_count) || int8send(fingerprint) || int8send(coalesce(replaced_by_id, 0)) || boolsend(kind = 'excerpt') || boolsend(outdated) || boolsend(speaker <> '') || int8send(id)",
                ),
                output_field=models.BinaryField(),
            ),
        ),
        # Keeps a vector in its row, since fetching it from TOAST slows every scan, and leaves room
        # to count an access without touching the indexes.
        migrations.RunSQL(
            "ALTER TABLE memory_memory SET (toast_tuple_target = 8160, fillfactor = 80)", migrations.RunSQL.noop
        ),
        # Index-only scans need a fresh visibility map, however large the table has grown.
        *(
            migrations.RunSQL(
                f"ALTER TABLE {table} SET (autovacuum_vacuum_insert_scale_factor = 0.01)", migrations.RunSQL.noop
            )
            for table in ("memory_memory", "memory_posting")
        ),
        isolate("memory_collection"),
        isolate("memory_entity"),
        isolate("memory_memory"),
        isolate("memory_link"),
        isolate("memory_consolidationrun"),
        isolate("memory_mention"),
        isolate("memory_message"),
        isolate("memory_decision"),
        isolate("memory_posting"),
        isolate("memory_relation"),
        isolate("memory_session"),
        isolate("memory_source"),
        isolate("memory_usage"),
    ]
