import shutil

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

from agents.providers.embeddings import get_embedder
from benchmarks.stub import Raw


@pytest.fixture
def teas(api):
    api.say(*(f"I like tea number {n}" for n in range(40)))


def test_an_endpoint_reorders_a_bounded_number_of_candidates(api, teas, stub, use_reranker):
    before = api.recall("tea", limit=3, touch=False)
    use_reranker("http", url=f"{stub.url}/rerank", model="scripted")
    stub.rerank = lambda request: [0.99 if text == before[2]["text"] else 0.01 for text in request["documents"]]

    after = api.recall("tea", limit=40, explain=True)

    assert after[0]["text"] == before[2]["text"]
    assert "reranker" in after[0]["explain"]["signals"]
    assert (len(after), len(stub.requests[0]["documents"])) == (40, 30)

    api.patch("agents/default", rerank=False)
    api.recall("tea")
    assert len(stub.requests) == 1


@pytest.mark.parametrize("failure", [Raw({}, 500), Raw(b"<html>"), lambda request: [0.5]])
def test_a_failing_reranker_leaves_the_order_and_says_so(api, teas, stub, use_reranker, failure):
    before = api.recall("tea", touch=False, now="2030-01-01T00:00:00Z")
    use_reranker("http", url=f"{stub.url}/rerank")
    stub.rerank = failure

    answer = api.ok("recall", user="a", query="tea", touch=False, now="2030-01-01T00:00:00Z")

    assert answer["results"] == before
    assert answer["degraded"][0].startswith("Not reranked.")


def test_an_onnx_cross_encoder_runs_from_a_folder(api, use_reranker, tmp_path):
    """This one likes long texts: its score is the number of tokens."""
    for file in get_embedder().folder().glob("*.json"):
        shutil.copy(file, tmp_path)
    graph = helper.make_graph(
        [
            helper.make_node("Cast", ["attention_mask"], ["mask"], to=TensorProto.FLOAT),
            helper.make_node("ReduceSum", ["mask", "axes"], ["tokens"]),
            helper.make_node("Sub", ["tokens", "usual"], ["logits"]),
        ],
        "length",
        [
            helper.make_tensor_value_info(name, TensorProto.INT64, [None, None])
            for name in ("input_ids", "attention_mask")
        ],
        [helper.make_tensor_value_info("logits", TensorProto.FLOAT, [None, 1])],
        [numpy_helper.from_array(np.array([1]), "axes"), numpy_helper.from_array(np.float32([18]), "usual")],
    )
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 13)]), tmp_path / "m.onnx")
    api.remember("Likes tea")
    api.remember("Once had tea with a neighbour and talked at length about the roof, the rain and the bins")
    assert api.recall("likes tea")[0]["text"] == "Likes tea"

    use_reranker("local", model=str(tmp_path), file="m.onnx")

    assert api.recall("likes tea")[0]["text"].startswith("Once")
