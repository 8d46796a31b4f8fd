"""Whether `min_score` means the same with the embedder that the environment names, on the tuning life stories."""

from benchmarks.harness import print_table, running_server
from benchmarks.installation import ROOT
from benchmarks.keeping import read_story

MIN_SCORE = 0.2
UNRELATED = [
    "Explain how TLS certificates are revoked",
    "What is the melting point of tungsten?",
    "Who won the battle of Lepanto?",
    "Prove that the square root of two is irrational",
    "How do octopuses change colour?",
    "Conjugate the Latin verb amare",
]


def main() -> None:
    own, unrelated = [], []
    with running_server() as server:
        server.request("PATCH", "agents/default", {"consolidation": "off"})
        for path in sorted(ROOT.glob("benchmarks/lives/tuning/*.txt")):
            story = read_story(path)
            said = [{key: value for key, value in one.items() if key != "label"} for one in story["messages"]]
            server.store(path.stem, {"messages": said}, end=False)
            asked = [question["query"] for question in story["questions"] if question["right"] != "unknown"]
            own += [server.ask(path.stem, story, query, limit=1)[0]["score"] for query in asked]
            unrelated += [server.ask(path.stem, story, query, limit=1)[0]["score"] for query in UNRELATED]
    passed = [f"{sum(score >= MIN_SCORE for score in scores)}/{len(scores)}" for scores in (own, unrelated)]
    print_table([f"Own questions at {MIN_SCORE} or more", "Unrelated ones"], [passed])


if __name__ == "__main__":
    main()
