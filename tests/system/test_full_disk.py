import pytest

from benchmarks.drill.disk import CannotMount, fill_and_free


def test_a_full_disk_gets_a_clear_error_and_does_no_damage():
    try:
        statuses, findings = fill_and_free(refusals=3)
    except CannotMount as error:
        pytest.skip(str(error))

    assert statuses[507] >= 3
    assert {name: found for name, found in findings.items() if found} == {}
