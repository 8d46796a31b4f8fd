"""Makes a release's fixtures, which are then never edited:

    .venv/bin/python -m tests.system.release

It adds the next `database-N.sql`, `export-N.json` and `openapi-N.json` to `released/`, where the tests find them.
If a table is new, it stops and names it: give it a row in `sample_installation.py`.
"""

import json
import os
from datetime import UTC, datetime
from pathlib import Path
from unittest import mock

RELEASED = Path(__file__).parent / "released"
SECRET_KEY = "not-a-secret-only-for-released-fixtures"
# Long ago, so that whatever depends on a fixture's age shows at once and not on some later day.
MADE_AT = datetime(2024, 1, 15, 12, tzinfo=UTC)


def released(kind):
    return sorted(RELEASED.glob(f"{kind}-*"), key=lambda path: int(path.stem.partition("-")[2]))


def _next(kind, suffix):
    return RELEASED / f"{kind}-{len(released(kind)) + 1}.{suffix}"


def _clock_turned_back():
    age = datetime.now(UTC) - MADE_AT

    class Earlier(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) - age

    return mock.patch("django.utils.timezone.datetime", Earlier)


def main():
    import django
    from django.conf import settings

    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    settings.SECRET_KEY = SECRET_KEY
    settings.ALLOWED_HOSTS.append("testserver")
    django.setup()

    from django.core.management import call_command

    from config.installation.database import open_database
    from tests.system import openapi_outline, sample_installation

    with _clock_turned_back(), open_database():
        export = sample_installation.fill()
        if empty := sample_installation.empty_tables():
            raise SystemExit(f"Give these a row in sample_installation.py: {', '.join(empty)}.")
        call_command("backup", _next("database", "sql"))
        _next("export", "json").write_text(export)
        _next("openapi", "json").write_text(json.dumps(openapi_outline.of(openapi_outline.schema()), indent=1) + "\n")


if __name__ == "__main__":
    main()
