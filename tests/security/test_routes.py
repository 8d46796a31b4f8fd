"""Every route, with no key, a revoked key, a read-only key, a key bound to another user and another tenant's key.

A new route fails here until `samples.py` has a request for it or lists it as public. The admin's are tried as found.
"""

import re

import pytest
from django.urls import include, path
from django.views import View
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_http_methods

from tests.security.admin_addresses import address_for
from tests.security.routes import all_routes, route_of
from tests.security.samples import KEYED, PAGES, PORTAL, PUBLIC, UNSUPPORTED, is_in_the_portal
from tests.security.seeding import MARKER, TENANT_MARKER

KEYS = ("none", "revoked", "read-only", "neighbour", "rival", "rightful")
ADMIN = {route for route in all_routes() if route.pattern.startswith("admin/") and route.pattern not in PUBLIC}


def test_every_route_has_a_sample_or_is_public():
    requests = [(sample.method, sample.address) for sample in KEYED + PAGES + PORTAL] + UNSUPPORTED
    private = {route for route in all_routes() if route.pattern not in PUBLIC}

    assert private - ADMIN == {route_of(*request) for request in requests}
    assert PUBLIC.keys() <= {route.pattern for route in all_routes()}


def test_the_walk_finds_nested_routes_and_each_kind_of_views_methods():
    class Replace(View):
        def put(self, request): ...

    def plain(request): ...

    limited = never_cache(require_http_methods(["DELETE"])(plain))
    patterns = [path("a/", include([path("b", Replace.as_view()), path("c", limited)])), path("d", plain)]

    assert all_routes(patterns) == {("PUT", "a/b"), ("DELETE", "a/c"), ("GET", "d"), ("POST", "d")}


def check(sample, send, visitor, rows, *, strangers, has_reader=True):
    """Strangers get their statuses, and see and change nothing. Then the same request works for its owner."""
    shows, asked = sample.shows and visitor.fill(sample.shows), visitor.fill(f"{sample.address} {sample.body}")
    counted = {"memory_memory"} if sample.counts_use else set()

    def assert_refused(who, status):
        answer, secrets = send(who), visitor.secrets(is_in_the_tenant=who == "neighbour", also=shows)
        assert answer.status == status, who
        assert [secret for secret in secrets if secret in answer.text and secret not in asked] == [], who

    for who, status in strangers.items():
        assert_refused(who, status)
    if has_reader and sample.read_only >= 400:
        if sample.address.startswith("/portal/"):  # the refusal may be on a page that it is allowed to read
            assert send("read-only").status == sample.read_only
        else:
            assert_refused("read-only", sample.read_only)
    assert rows.changed() == set()
    if has_reader and sample.read_only < 400:
        assert send("read-only").status == sample.read_only
        assert rows.changed() <= counted

    answer = send("rightful")

    assert 200 <= answer.status < 300 or (answer.status == 302 and "login" not in answer.location), answer.text
    assert not shows or shows in answer.text
    assert bool(rows.changed() - counted) == sample.changes


def statuses(sample, invalid):
    return {"none": invalid, "revoked": invalid, "neighbour": sample.neighbour, "rival": sample.rival}


def assert_sent_to_sign_in(form, visitor, *request, keys=KEYS):
    for key in keys:
        answer = visitor.send(*request, as_form=True, key=key)
        assert answer.status == 302, (request, key)
        assert answer.location.startswith(form), (request, key)
        assert MARKER not in answer.text and TENANT_MARKER not in answer.text


@pytest.mark.slow
@pytest.mark.parametrize("sample", KEYED, ids=str)
def test_a_key_reaches_no_further_than_it_should(sample, visitor, rows):
    def send(who):
        return visitor.send(sample.method, sample.address, sample.body, key=who)

    check(sample, send, visitor, rows, strangers=statuses(sample, invalid=401))


@pytest.mark.parametrize(("method", "address"), UNSUPPORTED)
def test_an_unsupported_route_asks_for_a_key_first(method, address, visitor):
    assert [visitor.send(method, address, key=key).status for key in KEYS] == [401, 401, 404, 404, 404, 404]


@pytest.mark.slow
@pytest.mark.parametrize("sample", PORTAL, ids=str)
def test_a_portal_link_reaches_no_further_than_the_key_that_made_it(sample, visitor, rows):
    def send(who):
        return visitor.send(sample.method, sample.address, sample.body, as_form=True, link=who)

    check(sample, send, visitor, rows, strangers=statuses(sample, invalid=404))


@pytest.mark.slow
@pytest.mark.parametrize("sample", PAGES, ids=str)
def test_a_page_opens_for_its_own_account_and_for_no_key(sample, visitor, rows):
    def send(who):
        return visitor.send(sample.method, sample.address, sample.body, as_form=True, session=who)

    assert_sent_to_sign_in("/accounts/login/", visitor, sample.method, sample.address, sample.body)
    signed_in = {} if is_in_the_portal(sample) else {"neighbour": sample.neighbour}  # there they had a link
    check(sample, send, visitor, rows, strangers=signed_in, has_reader=False)


def test_no_key_opens_the_admin(visitor, rows):
    addresses = {pattern: address_for(pattern) for pattern in {route.pattern for route in ADMIN}}
    for method, pattern in sorted(ADMIN):
        address = addresses[pattern]
        assert route_of(method, address).pattern == pattern
        form = "/admin/" if "logout" in pattern else "/admin/login/"  # signing out leads there by the dashboard
        # One guard covers all of a route's methods, so the others get only the key that reaches furthest.
        assert_sent_to_sign_in(form, visitor, method, address, keys=KEYS if method == "GET" else ["rightful"])

    assert rows.changed() == set()


def test_each_kind_of_admin_address_leads_a_superuser_somewhere(visitor):
    """Opening every model's pages takes seconds, and tests/agents/admin/test_admin.py does that."""
    patterns = sorted({route.pattern for route in ADMIN}, key=lambda pattern: ("memory/memory/" in pattern, pattern))
    kinds = {re.sub(r"^admin/\w\w+/\w+/", "MODEL/", pattern): pattern for pattern in patterns}
    answers = {pattern: visitor.send("GET", address_for(pattern), session="superuser") for pattern in kinds.values()}
    # The admin answers for a row that it cannot find with a redirect to the dashboard.
    nowhere = {
        pattern
        for pattern, answer in answers.items()
        if answer.status in (400, 404) or answer.location.partition("?")[0] in ("/admin/", "/admin/login/")
    }

    assert nowhere == {"admin/r/<path:content_type_id>/<path:object_id>/"}  # no model has a page on the site
    assert MARKER in answers["admin/memory/memory/"].text
