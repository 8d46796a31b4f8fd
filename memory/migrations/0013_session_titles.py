from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memory", "0012_spaces")]

    operations = [
        migrations.AddField(
            model_name="session",
            name="given_title",
            field=models.TextField(blank=True, db_default="", default="", help_text="What its user has named it."),
        ),
    ]
