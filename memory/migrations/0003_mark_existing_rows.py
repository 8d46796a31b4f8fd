from typing import Any

from django.db import migrations

from agents.scope import all_tenants

VITAL = (
    r"\m(allerg|anaphyla|intoleran|diabet|asthma|epilep|co?eliac|pregnan|insulin|wheelchair|pacemaker|epi-?pen|al[eé]rgi)"
    r"|过敏|過敏|アレルギー|알레르기|аллерги"
)


def mark(apps: Any, schema_editor: Any) -> None:
    with all_tenants("migration"):
        # Only replies made with no model were kept out of the index.
        schema_editor.execute("UPDATE memory_message SET listing = true WHERE role = 'assistant' AND NOT recallable")
        schema_editor.execute("UPDATE memory_memory SET archived_at = now() WHERE status = 'archived'")
        # 64 is vital, 32 by the assistant, 8 only a question.
        schema_editor.execute(
            "UPDATE memory_memory SET traits = traits | 64 WHERE traits & 40 = 0 AND text ~* %s", [VITAL]
        )


class Migration(migrations.Migration):
    dependencies = [("memory", "0002_short_term_memory")]
    operations = [migrations.RunPython(mark, migrations.RunPython.noop)]
