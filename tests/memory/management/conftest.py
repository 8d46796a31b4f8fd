import io
import json

import pytest
from django.core.management import call_command


@pytest.fixture
def run(database):
    def run(*arguments):
        output = io.StringIO()
        call_command(*map(str, arguments), stdout=output)
        return output.getvalue()

    return run


@pytest.fixture
def save(tmp_path):
    def save(document, encoding="utf-8"):
        path = tmp_path / "history.json"
        path.write_text(json.dumps(document, ensure_ascii=False, indent=1), encoding=encoding, newline="\r\n")
        return path

    return save
