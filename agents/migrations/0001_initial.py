import django.contrib.postgres.fields
import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models

from agents.scope import isolate


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Agent",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.SlugField(db_index=False, max_length=100)),
                (
                    "system_prompt",
                    models.TextField(
                        blank=True, default="You are a helpful assistant with a long-term memory.", max_length=100000
                    ),
                ),
                (
                    "chat_model",
                    models.CharField(blank=True, help_text="Blank: the installation's model.", max_length=255),
                ),
                (
                    "ranking",
                    models.CharField(
                        choices=[("relevance", "Relevance"), ("classic", "Classic")], default="relevance", max_length=16
                    ),
                ),
                (
                    "weights",
                    models.JSONField(
                        blank=True,
                        default=dict,
                        help_text="Overrides the ranking's weights: relevance, similarity, recency, importance, access.",
                    ),
                ),
                (
                    "rerank",
                    models.BooleanField(default=True, help_text="Use the installation's reranker, if it has one."),
                ),
                (
                    "min_score",
                    models.FloatField(
                        default=0.2,
                        help_text="Context and chat leave out memories that score lower.",
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                    ),
                ),
                (
                    "memory_tokens",
                    models.PositiveIntegerField(default=2000, help_text="Budget for memories in a prompt."),
                ),
                (
                    "consolidation",
                    models.CharField(
                        choices=[("session", "Session"), ("exchange", "Exchange"), ("off", "Off")],
                        default="session",
                        help_text="Learn when a session ends, idles or grows long; also after every exchange; or never.",
                        max_length=16,
                    ),
                ),
                ("idle_minutes", models.PositiveSmallIntegerField(default=30)),
                (
                    "extractor",
                    models.CharField(
                        choices=[("auto", "Auto"), ("rules", "Rules"), ("model", "Model")],
                        default="auto",
                        help_text="Auto: a model if one is connected.",
                        max_length=16,
                    ),
                ),
                ("memory_model", models.CharField(blank=True, help_text="Blank: the installation's.", max_length=255)),
                (
                    "extraction_instructions",
                    models.TextField(blank=True, help_text="Added to the model's prompt.", max_length=10000),
                ),
                (
                    "categories",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(max_length=60), blank=True, default=list, size=50
                    ),
                ),
                (
                    "min_importance",
                    models.FloatField(
                        default=0.4,
                        validators=[
                            django.core.validators.MinValueValidator(0),
                            django.core.validators.MaxValueValidator(1),
                        ],
                    ),
                ),
                (
                    "mask_secrets",
                    models.BooleanField(default=True, help_text="Mask passwords, keys and card numbers when storing."),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="Tenant",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.SlugField(max_length=100, unique=True)),
                (
                    "daily_token_cap",
                    models.PositiveBigIntegerField(
                        blank=True, help_text="For memory work. Blank: the installation's.", null=True
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
            ],
        ),
        migrations.CreateModel(
            name="EndUser",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("external_id", models.TextField(help_text="The caller's own id for this person.")),
                ("time_zone", models.CharField(default="UTC", max_length=64)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "account",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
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
        migrations.CreateModel(
            name="DailyUse",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("day", models.DateField()),
                ("tokens", models.PositiveBigIntegerField(default=0)),
                (
                    "tenant",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.tenant"
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ApiKey",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("name", models.CharField(blank=True, max_length=100)),
                ("prefix", models.CharField(editable=False, max_length=12)),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                (
                    "scopes",
                    django.contrib.postgres.fields.ArrayField(
                        base_field=models.CharField(
                            choices=[("read", "Read"), ("write", "Write"), ("erase", "Erase"), ("admin", "Admin")],
                            max_length=16,
                        ),
                        size=None,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("last_used_at", models.DateTimeField(editable=False, null=True)),
                ("revoked_at", models.DateTimeField(editable=False, null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="agents.agent",
                    ),
                ),
                (
                    "end_user",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="agents.enduser",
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
                "verbose_name": "API key",
            },
        ),
        migrations.AddField(
            model_name="agent",
            name="tenant",
            field=models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="agents.tenant"),
        ),
        migrations.CreateModel(
            name="Membership",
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
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "account",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to=settings.AUTH_USER_MODEL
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
                "constraints": [
                    models.UniqueConstraint(fields=("tenant", "account"), name="one_membership_per_tenant")
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="enduser",
            constraint=models.UniqueConstraint(fields=("tenant", "external_id"), name="one_end_user_per_id"),
        ),
        migrations.AddConstraint(
            model_name="enduser",
            constraint=models.UniqueConstraint(fields=("tenant", "account"), name="one_end_user_per_account"),
        ),
        migrations.AddConstraint(
            model_name="dailyuse",
            constraint=models.UniqueConstraint(fields=("tenant", "day"), name="one_use_per_day"),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.UniqueConstraint(fields=("tenant", "name"), name="one_agent_per_name"),
        ),
        isolate("agents_agent"),
        isolate("agents_tenant", "id"),
        isolate("agents_enduser"),
        isolate("agents_dailyuse"),
        isolate("agents_apikey"),
        isolate("agents_membership"),
    ]
