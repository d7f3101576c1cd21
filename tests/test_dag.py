from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from real_data import CASES, DIRECT_EFFECTS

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


@pytest.mark.parametrize(("edges", "unobserved", "expected"), DIRECT_EFFECTS)
def test_direct_effects_match_dagitty(edges, unobserved, expected):
    sets = bi.Dag(edges, unobserved).adjustment_sets("T", "Y", effect="direct")
    assert sorted("".join(sorted(one)) for one in sets) == expected


def test_a_direct_effect_names_the_confounders_of_mediator_and_outcome():
    edges = "T -> M -> Y; T -> Y; M <- W -> Y; T <- C -> Y"
    (only,) = bi.Dag(edges).direct_effect("t", "y").sets
    assert (only.mediators, only.mediator_outcome_confounders, only.others) == (["M"], ["W"], ["C"])
    unmeasured = bi.Dag(edges, unobserved="W")
    assert unmeasured.adjustment_sets("T", "Y") == [{"C"}]
    with pytest.raises(bi.InputError, match=r"No set .* T -> M <- W -> Y is open. Measure 'W'"):
        unmeasured.adjustment_sets("T", "Y", effect="direct")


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


def test_arrows_inside_braces_stand_and_the_group_is_joined():
    edges = set(repr(bi.Dag("dag { {W -> T} -> O; {A {B <- C}} -> W }")).splitlines())
    assert edges == {"W -> T", "W -> O", "T -> O", "C -> B", "A -> W", "B -> W", "C -> W"}


@pytest.mark.parametrize("mark", ["u", "l", "latent", 'pos="1,2",unobserved'])
def test_each_spelling_of_unobserved(mark):
    assert bi.Dag(f"dag {{ U [{mark}] U -> {{T Y}} T -> Y }}").adjustment_sets("T", "Y") == []


def test_other_attributes_give_no_role():
    assert bi.Dag('dag { U [label="u latent"] T <- U -> Y T -> Y [u] }').adjustment_sets("T", "Y") == [{"U"}]


def test_selection_opens_a_collider_and_adjusted_variables_are_in_every_set():
    text = "dag {{ M [{}] T <- A -> M <- B -> Y T -> Y }}"
    selected = bi.Dag(text.format("selected"))
    assert selected.adjustment_sets("T", "Y") == [{"A"}, {"B"}]
    assert selected.back_door_paths("T", "Y") == ["T <- A -> M <- B -> Y"]
    with pytest.raises(bi.InputError, match="selected on 'M'"):
        selected.check("T", "Y", [])
    assert bi.Dag(text.format("adjusted")).adjustment_sets("T", "Y") == [{"A", "M"}, {"B", "M"}]
    assert bi.Dag("dag { S [selected] T -> Y -> S }").adjustment_sets("T", "Y") == []
