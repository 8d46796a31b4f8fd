def test_a_fact_from_each_surface_reaches_every_other_and_nobody_else(server, user):
    def chat(key, who, text):
        said = [{"role": "user", "content": text}]
        return server.openai(key).chat.completions.create(model="default", user=who, messages=said).choices[0]

    def recalled(key, who, word):
        return [
            word in str(answer)
            for answer in (
                server.native(key).post("recall", json={"user": who, "query": word}).json()["results"],
                server.mem0(key).search(word, filters={"user_id": who})["results"],
                server.tool(key, "recall", {"X-Recallery-User": who}, query=word).structured_content["memories"],
                chat(key, who, f"What do you know about my {word[:-1]}?").message.content,
            )
        ]

    server.post("memories", user=user, text="I collect trumpets.")
    server.mem0().add("I repair bicycles.", user_id=user, infer=False)
    server.tool(server.key_for(user), "remember", text="I grow lemons.")
    chat(server.key, user, "I breed canaries and parrots.")
    rival = server.run("create_key", "--tenant", "rival").stdout.strip()

    for word in ("trumpets", "bicycles", "lemons", "parrots"):
        assert recalled(server.key, user, word) == [True] * 4, word
        assert recalled(server.key, f"{user}-2", word) == recalled(rival, user, word) == [False] * 4, word
