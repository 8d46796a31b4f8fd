"""Fits the weights in memory/recall/weights.py, and measures what each group of signals is worth."""

import argparse
from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import minimize

from benchmarks.harness import Conversation, conversations, print_table, running_server, unrelated_queries

# These keep the values they are given. The data has too few codes and bare questions, and left free,
# `keywords` sinks until a message ties with the neighbours that only borrow its words.
SET_BY_HAND = {"exact_code", "only_asks", "keywords", "on_agenda"}
GROUPS = {
    "Meaning alone": ["meaning", "its_facts"],
    "+ keywords": ["keywords", "exact_code"],
    "+ speaker and role": ["speaker", "assistant"],
    "+ time": ["in_period", "tells_when"],
    "+ neighbours": ["keywords_nearby", "answers_match", "same_turn_of_talk"],
    "+ kind of utterance": ["personal", "dated", "substance", "instruction", "only_asks", "learned"],
}


@dataclass
class Case:
    folder: str
    user: str
    signals: Any  # a row for each candidate
    message: Any  # for each candidate, a number for the message it cites
    wanted: Any  # for each candidate, whether that message is evidence
    evidence: int
    measured: Any


def measure_cases(folder: str, user: str, conversation: Conversation, questions: list[dict[str, Any]]) -> list[Case]:
    from agents.management.base import shell_actor
    from agents.providers.embeddings import embed
    from memory.models import Source
    from memory.recall.candidates import gather
    from memory.recall.measures import measure
    from memory.recall.postings import read_postings
    from memory.recall.query import read_query
    from memory.recall.reach import find_reach
    from memory.recall.search import QueryVector
    from memory.store.filters import Filters

    actor = shell_actor("default")
    reach = find_reach(actor, user, "default")
    with actor.transaction():
        sources = Source.objects.filter(memory__collection__in=reach.collection_ids).order_by("-pk")
        cited = dict(sources.values_list("memory", "message__external_id"))
    now = datetime.fromisoformat(conversation["messages"][-1]["at"])
    cases = []
    for question in questions:
        query = read_query(question["query"], speakers=reach.speakers, now=now)
        embeddings = embed([query.subject])
        with actor.transaction(fixed_plans=True):
            vector, postings = (
                QueryVector(embeddings.model, embeddings.vectors[0]),
                read_postings(reach, [*query.terms, *query.name_terms]),
            )
            candidates = gather(reach, query, vector, postings, Filters(), 50, now)
        measured = measure(query, candidates)
        messages = np.array([cited[key] for key in candidates.rows["id"]])
        wanted = np.isin(messages, question["evidence"])
        kept = np.argsort(messages, kind="stable")
        signals = np.array(list(measured.signals.values())).T[kept]
        numbers = np.unique(messages[kept], return_inverse=True)[1]
        cases.append(Case(folder, user, signals, numbers, wanted[kept], len(set(question["evidence"])), measured))
    return cases


def fit_weights(cases: list[Case], start: Any, free: Any) -> Any:
    """Softmax loss over messages, each scored by its best memory. Small data sets count for more than their size."""
    cases = [case for case in cases if case.wanted.any()]
    sizes = {folder: sum(case.folder == folder for case in cases) for folder in {case.folder for case in cases}}
    signals = np.concatenate([case.signals for case in cases])
    offsets = np.cumsum([0] + [case.message[-1] + 1 for case in cases])
    message = np.concatenate([case.message + offset for case, offset in zip(cases, offsets, strict=False)])
    first = np.flatnonzero(np.diff(message, prepend=-1))
    question = np.repeat(np.arange(len(cases)), np.diff(offsets))
    share = np.array([(max(sizes.values()) / sizes[case.folder]) ** 0.5 for case in cases])[question]
    wanted = np.concatenate([case.wanted for case in cases])[first]
    target = wanted / np.bincount(question, wanted)[question]

    def loss(weights: Any) -> tuple[float, Any]:
        sums = signals @ weights
        best = np.maximum.reduceat(sums, first)
        odds = np.exp(best - np.maximum.reduceat(best, offsets[:-1])[question])
        chance = odds / np.bincount(question, odds)[question]
        is_best = sums == best[message]
        pull = (share * (chance - target) / np.bincount(message, is_best))[message] * is_best
        return weights @ weights / 2 - (share * target) @ np.log(chance + 1e-300), weights + pull @ signals

    bounds = [(None, None) if is_free else (weight, weight) for weight, is_free in zip(start, free, strict=True)]
    return minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B", options={"maxiter": 50}).x


def recalls(cases: list[Case], weights: Any, found: dict[str, list[float]]) -> dict[str, list[float]]:
    for case in cases:
        ranked = case.message[np.argsort(-case.signals @ weights, kind="stable")]
        top = list(dict.fromkeys(ranked.tolist()))[:10]
        found[case.folder].append(len(set(top) & set(case.message[case.wanted].tolist())) / case.evidence)
    return found


def regress(samples: list[tuple[str, bool, dict[str, float]]]) -> dict[str, float]:
    """Logistic regression in which each folder's two classes weigh the same."""
    sizes = Counter((folder, label) for folder, label, _ in samples)
    table = np.array([[value if label else -value for value in values.values()] for _, label, values in samples])
    shares = np.array([1 / sizes[folder, label] for folder, label, _ in samples])
    fitted = minimize(lambda values: np.logaddexp(0, -table @ values) @ shares, np.zeros(table.shape[1])).x
    return dict(zip(samples[0][2], fitted.round(2).tolist(), strict=True))


def print_calibration(cases: list[Case], strangers: list[Case], weights: Any) -> None:
    from memory.recall.scoring import query_evidence

    fit = []
    for case in cases + strangers:
        evidence = query_evidence(case.measured, weights @ np.array(list(case.measured.signals.values())))
        del evidence["exact_code"], evidence["in_period"]  # too rare to fit
        fit.append((case.folder, bool(case.evidence), evidence))
    print("FIT", regress(fit), "\n")


def report(cases: list[Case], strangers: list[Case]) -> None:
    from memory.recall.weights import WEIGHTS

    names = list(cases[0].measured.signals)
    current = np.array([WEIGHTS[name] for name in names])
    free = np.array([name not in SET_BY_HAND for name in names])
    fitted = fit_weights(cases, current, free)
    print("WEIGHTS", dict(zip(names, fitted.round(2).tolist(), strict=True)))
    print_calibration(cases, strangers, fitted)

    held_out: dict[str, list[float]] = defaultdict(list)
    for user in dict.fromkeys(case.user for case in cases):
        weights = fit_weights([case for case in cases if case.user != user], fitted, free)
        recalls([case for case in cases if case.user == user], weights, held_out)
    results = {
        "Current weights": recalls(cases, current, defaultdict(list)),
        "Refitted": recalls(cases, fitted, defaultdict(list)),
        "Refitted without the conversation that is asked": held_out,
    }
    kept = np.zeros(len(names), dtype=bool)
    for group, members in GROUPS.items():
        kept |= np.isin(names, members)
        results[group] = recalls(cases, fit_weights(cases, fitted * kept, free & kept), defaultdict(list))
    rows = [[name, *(float(np.mean(shares)) for shares in found.values())] for name, found in results.items()]
    print_table(["Recall@10", *held_out], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    cases, strangers = [], []
    folders = parser.parse_args().folders
    with running_server() as server:
        server.attach()
        for folder in folders:
            for user, conversation in conversations(folder).items():
                server.store(user, conversation)
                cases += measure_cases(folder.name, user, conversation, conversation["questions"])
                unrelated = [{"query": query, "evidence": []} for query in unrelated_queries(folder, user)]
                strangers += measure_cases(folder.name, user, conversation, unrelated)
    report(cases, strangers)


if __name__ == "__main__":
    main()
