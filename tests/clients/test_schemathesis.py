import re
import subprocess
import sys

CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"


def test_a_seeded_run_finds_no_server_error_and_no_mismatch(server, tmp_path):
    # Without `admin`, no invented URL can become a provider or a webhook and be called.
    key = server.run(
        "create_key", "--tenant", "fuzzed", "--scope=read", "--scope=write", "--scope=erase"
    ).stdout.strip()
    options = ["--checks", CHECKS, "--seed=1", "--max-examples=5", "--phases=examples,fuzzing", "--no-shrink"]
    program = [sys.executable, "-c", "from schemathesis.cli import schemathesis; schemathesis()", "run"]

    done = subprocess.run(
        [*program, f"{server.url}/api/schema", "-H", f"Authorization: Bearer {key}", *options],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        timeout=240,
    )

    assert done.returncode == 0, done.stdout[-8_000:]
    assert int(re.search(r"(\d+) generated", done.stdout)[1]) > 200
