import django.contrib.postgres.fields
import django.core.validators
from django.db import migrations, models

import agents.models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="agent",
            name="buffer",
            field=models.CharField(
                default="buffer",
                help_text="Short-term memory: buffer, window, summary, composite, or a class of your own.",
                max_length=255,
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="buffer_messages",
            field=models.PositiveSmallIntegerField(
                default=50,
                validators=[
                    django.core.validators.MinValueValidator(1),
                    django.core.validators.MaxValueValidator(1000),
                ],
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="buffer_reads",
            field=models.CharField(
                choices=[("first_hit", "First Hit"), ("merged", "Merged")], default="first_hit", max_length=16
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="buffer_tiers",
            field=django.contrib.postgres.fields.ArrayField(
                base_field=models.CharField(max_length=255),
                default=agents.models.default_tiers,
                help_text="For composite: cache, buffer, window, summary.",
                size=5,
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="buffer_tokens",
            field=models.PositiveIntegerField(
                default=8000,
                validators=[
                    django.core.validators.MinValueValidator(50),
                    django.core.validators.MaxValueValidator(1000000),
                ],
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="buffer_turns",
            field=models.PositiveSmallIntegerField(
                default=20,
                help_text="For window and summary, in place of buffer_messages.",
                validators=[django.core.validators.MinValueValidator(1), django.core.validators.MaxValueValidator(500)],
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="context_window",
            field=models.PositiveIntegerField(
                default=32768,
                help_text="The chat model's, in tokens.",
                validators=[
                    django.core.validators.MinValueValidator(512),
                    django.core.validators.MaxValueValidator(10000000),
                ],
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="reply_tokens",
            field=models.PositiveIntegerField(
                default=2048, help_text="Left free for the reply, up to a quarter of the window."
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="summary_model",
            field=models.CharField(blank=True, help_text="Blank: the memory model.", max_length=255),
        ),
        migrations.AddField(
            model_name="agent",
            name="summary_prompt",
            field=models.TextField(blank=True, help_text="Blank: Recallery's own.", max_length=10000),
        ),
        migrations.AddField(
            model_name="agent",
            name="summary_tokens",
            field=models.PositiveSmallIntegerField(
                default=500,
                validators=[
                    django.core.validators.MinValueValidator(20),
                    django.core.validators.MaxValueValidator(8000),
                ],
            ),
        ),
        migrations.AddField(
            model_name="agent",
            name="tool_rounds",
            field=models.PositiveSmallIntegerField(
                default=4,
                help_text="How often the model may call tools in a turn. 0: no tools.",
                validators=[django.core.validators.MinValueValidator(0), django.core.validators.MaxValueValidator(20)],
            ),
        ),
        migrations.AddField(
            model_name="enduser",
            name="learning_paused",
            field=models.BooleanField(default=False, help_text="Nothing new is remembered meanwhile."),
        ),
    ]
