import pytest


@pytest.fixture
def operator(member, client):
    client.force_login(member("op", "owner"))
    return client
