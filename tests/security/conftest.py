import pytest

from tests.security.rows import Rows
from tests.security.seeding import seed
from tests.security.visitor import Visitor


@pytest.fixture(scope="module")
def installed(embedded_database):
    rows = Rows(embedded_database)
    rows.clear()
    seeded = seed()
    rows.keep(seeded.tenant, except_user=seeded.neighbour)
    yield Visitor(seeded), rows
    rows.release()


@pytest.fixture
def visitor(installed):
    visitor, rows = installed
    yield visitor
    rows.put_back()


@pytest.fixture
def rows(installed):
    return installed[1]
