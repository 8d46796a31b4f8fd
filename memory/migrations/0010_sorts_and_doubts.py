"""Memories gain a sort and a doubt. The hash of a subject and attribute gives way to the number of a category."""

import django.db.models.deletion
from django.db import migrations, models

NUMBER_TOPICS = (
    "SELECT set_config('recallery.all_tenants', 'migration', true)",
    """UPDATE memory_memory SET topic = coalesce(array_position(
        ARRAY['identity', 'health', 'people', 'work', 'preferences', 'activities', 'possessions', 'instructions'],
        category), 0)
    WHERE topic IS NOT NULL""",
    "SET CONSTRAINTS ALL IMMEDIATE",
)
SORTS = "fact instruction state event plan task amount".split()
TRIGGERS = "session_end live again idle eviction exchange manual write edit tool review nightly decay import feedback"


class Migration(migrations.Migration):
    dependencies = [("memory", "0009_tool_run_outcomes")]
    operations = [
        migrations.RemoveIndex(model_name="memory", name="memory_by_slot"),
        migrations.RenameField(model_name="memory", old_name="slot", new_name="topic"),
        migrations.AlterField(
            model_name="memory",
            name="topic",
            field=models.BigIntegerField(
                help_text="The reader's category by number, or 0. Excerpts have none.", null=True
            ),
        ),
        migrations.RunSQL(NUMBER_TOPICS, migrations.RunSQL.noop),
        migrations.AddField(
            model_name="memory",
            name="sort",
            field=models.CharField(
                blank=True, choices=[(sort, sort.title()) for sort in SORTS], db_default="", default="", max_length=16
            ),
        ),
        migrations.AddField(
            model_name="memory",
            name="doubted_by",
            field=models.ForeignKey(
                db_index=False,
                help_text="What may have ended it.",
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="memory.memory",
            ),
        ),
        migrations.AlterField(
            model_name="consolidationrun",
            name="trigger",
            field=models.CharField(
                choices=[(trigger, trigger.replace("_", " ").title()) for trigger in TRIGGERS.split()], max_length=16
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(topic__isnull=False), fields=["collection", "topic"], name="memory_by_topic"
            ),
        ),
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(doubted_by__isnull=False), fields=["doubted_by"], name="memory_in_doubt"
            ),
        ),
    ]
