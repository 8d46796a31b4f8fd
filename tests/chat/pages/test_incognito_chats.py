def test_an_incognito_chat_is_in_no_list_or_search_and_can_go_on(member, client, api):
    account = member("ana")
    client.force_login(account)
    user = f"account:{account.pk}"
    client.post("/", {"message": "My word is wombat", "session": "open"})
    client.post("/", {"message": "My word is quokka", "session": "hidden", "incognito": "1"})

    for address in ("/", "/?find=word", "/?incognito=1", "/chat/open/"):
        page = client.get(address).content
        assert (b"wombat" in page, b"quokka" in page, b"chat/hidden" in page) == (True, False, False)
    for query in ({}, {"containing": "word"}):
        assert [one["id"] for one in api.get("sessions", user=user, **query).json()["results"]] == ["open"]

    page = client.post("/", {"message": "And a numbat", "session": "hidden", "incognito": "1"}, follow=True).content
    assert b"quokka" in page
    assert b"numbat" in page
