import pytest

from tests.support import Api


@pytest.fixture
def team(api):
    """Ana and Ben share "shop". Cleo is in "lab", with Ana."""
    api.ok("spaces", name="shop", members=["ana", "ben"])
    api.ok("spaces", name="lab", members=["ana", "cleo"])
    return api


@pytest.fixture
def key_of(team):
    return lambda user=None, space=None, scopes=("read", "write", "erase"): Api(user=user, space=space, scopes=scopes)
