from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("agents", "0010_erasure_receipts"),
    ]

    operations = [
        migrations.AddField(
            model_name="enduser",
            name="shown_at",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="spacemember",
            name="shown_outside_at",
            field=models.DateTimeField(
                editable=False,
                help_text="When a read for this member last returned something from elsewhere.",
                null=True,
            ),
        ),
    ]
