from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from real_data import CASES

import bayesie as bi

GRAPH = bi.Dag("U1 -> T; U1 -> M <- U2 -> Y; M -> D; T <- C -> Y; Z -> T -> S -> Y -> After", unobserved=["U1", "U2"])


@pytest.mark.parametrize("name", ["dag-shrier", "dag-m-bias", "dag-unidentified"])
def test_matches_dagitty(name):
    given, expected = CASES[name]["input"], CASES[name]["values"]
    dag = bi.Dag(given["edges"], unobserved=given["unobserved"])
    assert (
        sorted(map(sorted, dag.adjustment_sets(given["treatment"], given["outcome"])))
        == expected["minimal_adjustment_sets"]
    )
    for query in expected["d_separation"]:
        assert dag.d_separated(query["a"], query["b"], given=query["given"]) == query["separated"]


@pytest.mark.parametrize("seed", range(30))
def test_random_graphs_match_a_brute_force_search(seed):
    rng = np.random.default_rng(seed)
    graph = nx.DiGraph([pair for pair in combinations("ABCDETFY", 2) if rng.random() < 0.35 or pair == ("T", "Y")])
    hidden = set(graph) & {"B"}
    dag, back = bi.Dag([f"{a} -> {b}" for a, b in graph.edges], list(hidden)), graph.copy()
    back.remove_edges_from(graph.out_edges("T"))
    free = set(graph) - nx.descendants(graph, "T") - hidden - {"T"}
    subsets = [set(s) for k in range(len(free) + 1) for s in combinations(free, k)]
    valid = [s for s in subsets if nx.is_d_separator(back, "T", "Y", s)]
    assert sorted(map(sorted, dag.adjustment_sets("T", "Y"))) == sorted(
        sorted(s) for s in valid if not any(v < s for v in valid)
    )
    assert [s for s in subsets if not dag.back_door_paths("T", "Y", list(s))] == valid


def test_instruments_and_dagitty_text():
    assert GRAPH.instruments("T", "Y", given="C") == ["Z"]
    dag = bi.Dag(
        'dag {\nbb="0,0,1,1"\n"Job offer" [exposure,pos="-1,0.5"]\nU [latent]\nU -> { "Job offer" Y }\n"Job '
        'offer" -> Y\nZ->"Job offer" A <-> Y\n}'
    )
    assert dag.back_door_paths("job offer", "Y") == ["Job offer <- U -> Y"]
    assert (dag.adjustment_sets("Job offer", "Y"), dag.instruments("Job offer", "Y")) == ([], ["Z"])


@pytest.mark.parametrize(
    ("covariates", "message"),
    [
        (["C", "S"], "mediator, on the path T -> S -> Y"),
        (["C", "M"], "'M' is a collider.*T <- U1 -> M <- U2 -> Y"),
        (["C", "D"], "descends from the collider 'M'"),
        (["C", "After"], "T -> S -> Y -> After"),
        ([], "T <- C -> Y is open. Adjusting for 'C'"),
    ],
)
def test_bad_covariates_are_refused_naming_the_path(covariates, message):
    GRAPH.check("T", "Y", ["C"])
    with pytest.raises(bi.InputError, match=message):
        GRAPH.check("T", "Y", covariates)


def test_a_cycle_is_refused():
    with pytest.raises(bi.InputError, match="A -> B -> C -> A"):
        bi.Dag(["A -> B", "B -> C", "C -> A"])
