import re
from collections import Counter
from pathlib import Path

import pytest
from django.core.management import call_command

ROOT = Path(__file__).parent.parent
APPS = ["agents", "memory", "chat", "config"]


def test_no_migration_is_missing(database):
    call_command("makemigrations", "--check", "--dry-run", verbosity=0)


def test_migrations_import_only_the_modules_that_released_ones_already_need():
    """A released migration is never edited, so whatever it imports can never move or change its meaning."""
    sources = "\n".join(path.read_text() for path in ROOT.glob("*/migrations/*.py"))
    imported = re.findall(r"^ *(?:from|import) ((?:agents|memory|chat|config)\b[\w.]*)", sources, re.M)

    assert set(imported) == {"agents.scope", "agents.models", "memory.models.memories"}


def test_the_example_env_file_lists_exactly_the_settings():
    source = "".join((ROOT / "config" / name).read_text() for name in ("settings.py", "home.py"))
    read = set(re.findall(r'(?:setting|environ\.get)\(\s*"([A-Z_]+)"', source))

    assert set(re.findall(r"^# ([A-Z_]+)=", (ROOT / ".env.example").read_text(), re.M)) == read


def test_requirements_are_pinned():
    assert all("==" in line for line in (ROOT / "requirements.txt").read_text().splitlines())


@pytest.mark.parametrize("app", APPS)
def test_an_app_has_at_most_seven_loose_modules(app):
    assert len([path for path in (ROOT / app).glob("*.py") if path.stem != "__init__"]) <= 7


def test_no_two_classes_share_a_name():
    sources = [path.read_text() for app in APPS for path in (ROOT / app).rglob("*.py")]
    names = Counter(name for source in sources for name in re.findall(r"^class (\w+)", source, re.M))

    assert {name for name, count in names.items() if count > 1} == {"Command", "Migration"}  # Django's


def test_the_docs_name_only_files_that_exist():
    pages = "".join(path.read_text() for path in (ROOT / "README.md", *ROOT.glob("docs/*.md")))
    named = set(re.findall(r"(?<![\w/-])((?:agents|memory|chat|config|benchmarks|tests)/[\w/]+(?:\.py|/))`", pages))

    assert named
    assert {name for name in named if not (ROOT / name).exists()} == set()
