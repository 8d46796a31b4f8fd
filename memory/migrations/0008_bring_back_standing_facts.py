"""Marks the collections whose archive may hold standing facts. The application brings them back after migrating."""

from django.db import migrations, models

MARK = (
    "SELECT set_config('recallery.all_tenants', 'migration', true)",
    """UPDATE memory_collection SET archive_needs_review = true
    WHERE id IN (SELECT collection_id FROM memory_memory WHERE status = 'archived')""",
)


class Migration(migrations.Migration):
    dependencies = [("memory", "0007_bulk_lane")]
    operations = [
        migrations.AddField(
            model_name="collection",
            name="archive_needs_review",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
        migrations.RunSQL(MARK, migrations.RunSQL.noop),
    ]
