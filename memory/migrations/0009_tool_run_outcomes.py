from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memory", "0008_bring_back_standing_facts")]
    operations = [
        migrations.AddField(model_name="toolrun", name="success", field=models.BooleanField(null=True)),
        migrations.AddField(model_name="toolrun", name="duration_ms", field=models.FloatField(null=True)),
    ]
