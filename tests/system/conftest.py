import pytest

from benchmarks.installation import Installation
from tests.homes import prepared


@pytest.fixture
def installation(tmp_path):
    # Long, with a space, and under root inside folders that no other user may enter.
    with Installation(tmp_path / ("my data " + "x" * 40)) as installation:
        yield installation


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    with Installation(prepared(tmp_path_factory.mktemp("home"))) as installation:
        installation.start(RECALLERY_WEB_PROCESSES="2")
        installation.create_key()
        yield installation
