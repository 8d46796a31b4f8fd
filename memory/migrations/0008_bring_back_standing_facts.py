from typing import Any

from django.db import migrations

from agents.scope import all_tenants
from memory.decay.recovery import bring_back


def recover(apps: Any, schema_editor: Any) -> None:
    with all_tenants("migration"):
        bring_back(apps.get_model("memory", "Memory").objects.all())


class Migration(migrations.Migration):
    dependencies = [("memory", "0007_bulk_lane")]
    operations = [migrations.RunPython(recover, migrations.RunPython.noop)]
