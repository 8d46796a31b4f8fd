from django.contrib.auth.models import User

from agents.accounts import first_owner_path

FORM = {"username": "owner", "password1": "a long pass phrase", "password2": "a long pass phrase"}


def test_pages_redirect_to_sign_in_before_an_owner_exists(database, client):
    response = client.get("/", follow=True)

    assert response.redirect_chain == [("/accounts/login/?next=/", 302)]
    assert b"/setup/" not in response.content
    assert not User.objects.exists()


def test_the_link_makes_one_owner_and_then_stops_working(database, client):
    link = first_owner_path()
    assert client.post(link, FORM | {"password1": "123", "password2": "123"}).status_code == 200
    assert client.post(link[:-3] + "/", FORM).status_code == 404

    assert client.post(link, FORM, follow=True).redirect_chain == [("/", 302)]

    assert client.post(link, FORM | {"username": "second"}).status_code == 404
    assert [(account.username, account.is_superuser) for account in User.objects.all()] == [("owner", True)]
    assert first_owner_path() is None


def test_an_account_with_no_tenant_is_told_so(database, client):
    client.force_login(User.objects.create_user("drifter"))

    assert client.get("/").status_code == 403
