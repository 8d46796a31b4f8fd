import django.contrib.postgres.fields
import django.core.validators
import django.db.models.deletion
from django.db import migrations, models

from agents.scope import isolate


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0003_decay_and_imports"),
    ]

    operations = [
        migrations.AlterField(
            model_name="agent",
            name="archive_under_accesses",
            field=models.PositiveSmallIntegerField(default=2, help_text="But only with fewer accesses than this."),
        ),
        migrations.AlterField(
            model_name="agent",
            name="archive_under_importance",
            field=models.FloatField(
                default=0.1,
                help_text="A memory under this is archived.",
                validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(1)],
            ),
        ),
        migrations.AlterField(
            model_name="agent",
            name="buffer_messages",
            field=models.PositiveSmallIntegerField(
                default=50,
                help_text="For buffer and cache.",
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(1000),
                ],
            ),
        ),
        migrations.AlterField(
            model_name="agent",
            name="buffer_reads",
            field=models.CharField(
                choices=[("first_hit", "First Hit"), ("merged", "Merged")],
                default="first_hit",
                help_text="For composite: the first tier that has the window, or all of them together.",
                max_length=16,
            ),
        ),
        migrations.AlterField(
            model_name="agent",
            name="buffer_tokens",
            field=models.PositiveIntegerField(
                default=8000,
                help_text="The most that the history and its summary may take.",
                validators=[
                    django.core.validators.MinValueValidator(50),
                    django.core.validators.MaxValueValidator(1000000),
                ],
            ),
        ),
        migrations.AlterField(
            model_name="agent",
            name="categories",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(max_length=60),
                blank=True,
                default=list,
                help_text="Your own, beside the built-in ones.",
                size=50,
            ),
        ),
        migrations.AlterField(
            model_name="agent",
            name="fade_procedural",
            field=models.FloatField(
                default=0.998,
                help_text="The same for procedures.",
                validators=[
                    django.core.validators.MinValueValidator(0.01),
                    django.core.validators.MaxValueValidator(1),
                ],
            ),
        ),
        migrations.AlterField(
            model_name="agent",
            name="fade_semantic",
            field=models.FloatField(
                default=0.995,
                help_text="The same for facts.",
                validators=[
                    django.core.validators.MinValueValidator(0.01),
                    django.core.validators.MaxValueValidator(1),
                ],
            ),
        ),
        migrations.AlterField(
            model_name="agent",
            name="idle_minutes",
            field=models.PositiveSmallIntegerField(
                default=30, help_text="Of silence, after which a session is learned from."
            ),
        ),
        migrations.AlterField(
            model_name="agent",
            name="min_importance",
            field=models.FloatField(
                default=0.4,
                help_text="What is less important is not learned.",
                validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(1)],
            ),
        ),
        migrations.AlterField(
            model_name="agent",
            name="ranking",
            field=models.CharField(
                choices=[("relevance", "Relevance"), ("classic", "Classic")],
                default="relevance",
                help_text="Classic also weighs recency, importance and use.",
                max_length=16,
            ),
        ),
        migrations.AlterField(
            model_name="agent",
            name="summary_tokens",
            field=models.PositiveSmallIntegerField(
                default=500,
                help_text="For summary: its share of buffer_tokens.",
                validators=[
                    django.core.validators.MinValueValidator(20),
                    django.core.validators.MaxValueValidator(8000),
                ],
            ),
        ),
        migrations.AlterField(
            model_name="agent",
            name="system_prompt",
            field=models.TextField(
                blank=True,
                default="You are a helpful assistant with a long-term memory.",
                help_text="Comes first in every prompt.",
                max_length=100000,
            ),
        ),
        migrations.AlterField(
            model_name="apikey",
            name="agent",
            field=models.ForeignKey(
                blank=True,
                help_text="Optional: the only one it reaches.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="agents.agent",
            ),
        ),
        migrations.AlterField(
            model_name="apikey",
            name="end_user",
            field=models.ForeignKey(
                blank=True,
                help_text="Likewise.",
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="+",
                to="agents.enduser",
            ),
        ),
        migrations.CreateModel(
            name="Invitation",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                (
                    "role",
                    models.CharField(
                        choices=[("owner", "Owner"), ("operator", "Operator"), ("member", "Member")],
                        default="member",
                        max_length=16,
                    ),
                ),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                ("expires_at", models.DateTimeField(editable=False)),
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
        isolate("agents_invitation"),
    ]
