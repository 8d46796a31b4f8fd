import django.core.validators
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0002_short_term_memory"),
    ]

    operations = [
        migrations.AddField(
            model_name="agent",
            name="archive_days",
            field=models.PositiveSmallIntegerField(
                default=30, help_text="How long an archived memory can be restored."
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="archive_under_accesses",
            field=models.PositiveSmallIntegerField(default=2),
        ),
        migrations.AddField(
            model_name="agent",
            name="archive_under_importance",
            field=models.FloatField(
                default=0.1,
                validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(1)],
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="critical_importance",
            field=models.FloatField(
                default=0.8,
                help_text="From here none fades.",
                validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(1)],
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="fade_after_days",
            field=models.PositiveSmallIntegerField(default=30, help_text="Idle days before a memory fades."),
        ),
        migrations.AddField(
            model_name="agent",
            name="fade_episodic",
            field=models.FloatField(
                default=0.95,
                help_text="Importance kept each day.",
                validators=[
                    django.core.validators.MinValueValidator(0.01),
                    django.core.validators.MaxValueValidator(1),
                ],
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="fade_procedural",
            field=models.FloatField(
                default=0.998,
                validators=[
                    django.core.validators.MinValueValidator(0.01),
                    django.core.validators.MaxValueValidator(1),
                ],
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="fade_semantic",
            field=models.FloatField(
                default=0.995,
                validators=[
                    django.core.validators.MinValueValidator(0.01),
                    django.core.validators.MaxValueValidator(1),
                ],
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="fade_under_accesses",
            field=models.PositiveSmallIntegerField(default=3, help_text="It fades only with fewer. 0: never."),
        ),
        migrations.AddField(
            model_name="agent",
            name="retention_days",
            field=models.PositiveSmallIntegerField(
                blank=True,
                help_text="For messages and their excerpts. Blank: keep them.",
                null=True,
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(32000),
                ],
            ),
        ),
    ]
