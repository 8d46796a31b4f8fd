from tests.stub import Raw


def test_one_member_cannot_see_anothers_conversation(member, client):
    client.force_login(member("ana"))
    page = client.post("/", {"message": "My locker code is plum-4471"}, follow=True)
    assert b"plum-4471" in page.content

    client.force_login(member("bo"))

    assert client.get(page.redirect_chain[0][0]).status_code == 404
    assert b"plum" not in client.post("/", {"message": "What is my locker code?"}, follow=True).content


def test_a_failed_reply_says_why_and_can_be_sent_again(member, client, model, api):
    account = member("ana")
    client.force_login(account)
    model.chat = [Raw({}, 401), "Lovely."]
    form = {"message": "I keep bees", "session": "s", "id": "form"}

    assert b"HTTP 401. Check the API key." in client.post("/", form).content
    client.post("/", form)

    assert api.transcript(f"account:{account.pk}") == ["I keep bees", "Lovely."]
