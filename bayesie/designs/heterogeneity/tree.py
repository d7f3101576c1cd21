"""An honest causal tree (Athey and Imbens 2016), grown on doubly robust scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from bayesie.data.columns import Names
from bayesie.data.options import Randomised, takes
from bayesie.designs.heterogeneity import groups
from bayesie.designs.heterogeneity.scores import SPLIT_SEED, Scored, score_trial
from bayesie.effect.arrays import Floats, Ints
from bayesie.effect.distribution import Printed
from bayesie.effect.evidence import Evidence
from bayesie.effect.exhibits import Diagram, Exhibit, Intervals, Mark, Node, Table, Text
from bayesie.effect.wording import number
from bayesie.errors import InputError
from bayesie.regression.resampling import content_order, in_parallel, make_folds

MAX_LEAVES = 8
LEAF_PER_ARM = 20  # rows expected from the smaller arm, in each half


@dataclass(frozen=True, kw_only=True, repr=False)
class CausalTree(Printed):
    """`leaves` are the honest estimates. `splitting` are the same leaves in the half that chose them."""

    rules: Mapping[str, str]
    leaves: Mapping[str, Evidence]
    splitting: Mapping[str, Evidence]
    tests: pd.DataFrame
    covariates: pd.DataFrame
    diagram: Diagram
    scored: Scored

    @property
    def verdict(self) -> str:
        if len(self.leaves) == 1:
            return "Cross-validation pruned every split: the tree finds no groups with different effects."
        if self.tests.p_holm.min() < 0.05:
            return "In the half held out, some leaves differ by more than chance would give."
        return "In the half held out, no two leaves clearly differ: the tree's apparent differences may be noise."

    def _table(self) -> Table:
        rows = [
            [name, rule, self.splitting[name].in_words(), self.leaves[name].in_words()]
            for name, rule in self.rules.items()
        ]
        return Table(title="Leaves", columns=["", "Who", "Splitting half", "Honest half"], rows=rows)

    @property
    def exhibits(self) -> list[Exhibit]:
        if len(self.leaves) == 1:
            return [Text(text=self.verdict)]
        outcome = self.scored.sample.outcome
        rows = [
            row
            for name in self.leaves
            for row in (
                self.splitting[name].row(f"{name}: splitting", -1, True),
                self.leaves[name].row(f"{name}: honest"),
            )
        ]
        caption = "The splitting half chose the leaves, so it exaggerates their differences. Trust the honest half."
        return [
            Text(text=self.verdict),
            self.diagram,
            Intervals(
                title="Effects by leaf", caption=caption, x_label=outcome.axis_label, rows=rows, marks=[Mark(at=0)]
            ),
            self._table(),
            groups.pairwise_table(self.tests, outcome.reader_scale),
            groups.heat_map(self.scored, self.covariates, "Covariates by leaf"),
        ]

    def __repr__(self) -> str:
        return "\n".join(
            [self.verdict, *(f"{name} ({rule}): {honest}" for name, rule, _, honest in self._table().rows)]
        )


@takes(Randomised)
def causal_tree(
    data: pd.DataFrame,
    outcome: str,
    treatment: str,
    *,
    covariates: Names,
    propensity: str | float | None = None,
    learner: str = "flexible",
    seed: int = 1,
    **options: Unpack[Randomised],
) -> CausalTree:
    """Grow and prune a tree on half of the sample, and estimate each leaf's effect on the other half."""
    scored = score_trial(data, outcome, treatment, propensity, learner, covariates=covariates, **options)
    return grow_tree(scored, seed)


def grow_tree(scored: Scored, seed: int) -> CausalTree:
    sample = scored.sample
    if not sample.x.shape[1]:
        raise InputError("A tree needs covariates that vary, to split on.")
    honest = make_folds(scored.units, 2, SPLIT_SEED + 1, sample.treated, shuffle=True) == 1
    tree = _pruned(scored, np.flatnonzero(~honest), seed, lambda leaf: _estimable(scored, leaf, honest))
    leaf = np.zeros(sample.n, dtype=int) if tree is None else tree.apply(sample.x)
    names = {node: f"Leaf {i}" for i, node in enumerate(_in_order(tree, 0), 1)}
    members = {name: (leaf == node) & honest for node, name in names.items()}
    leaves = {name: scored.effect(rows, "Honest causal tree, doubly robust") for name, rows in members.items()}
    nodes: list[Node] = []
    arrows: list[tuple[int, int, str]] = []
    rules: dict[str, str] = {}

    def place(node: int, depth: int, path: list[str]) -> int:
        if node in names:
            name = names[node]
            rules[name] = " and ".join(path) or "everyone"
            row = leaves[name].row("")
            label = f"{name}\n{number(row.estimate, row.upper - row.estimate)}\nn = {leaves[name].n:,}"
            nodes.append(Node(label=label, x=len(rules), y=depth, colour=0))
        else:
            j, cut = tree.tree_.feature[node], tree.tree_.threshold[node]
            question, answers = _split(sample.encoding.labels[j], sample.x[:, j], cut)
            children = [
                place(child, depth + 1, [*path, f"{question} {answer}"])
                for child, answer in zip(_children(tree, node), answers, strict=True)
            ]
            arrows.extend((len(nodes), child, answer) for child, answer in zip(children, answers, strict=True))
            nodes.append(Node(label=question.rstrip(":"), x=(nodes[children[0]].x + nodes[children[1]].x) / 2, y=depth))
        return len(nodes) - 1

    place(0, 0, [])
    return CausalTree(
        rules=rules,
        leaves=leaves,
        splitting={name: scored.effect((leaf == node) & ~honest, "Splitting half") for node, name in names.items()},
        tests=groups.pairwise(scored, members),
        covariates=groups.covariate_means(scored, members),
        diagram=Diagram(
            title="The causal tree",
            caption=f"Honest estimates. {sample.outcome.axis_label}.",
            nodes=nodes,
            arrows=arrows,
        ),
        scored=scored,
    )


def _split(label: str, values: Floats, cut: float) -> tuple[str, tuple[str, str]]:
    if np.isin(values, (0, 1)).all():
        return f"{label}:", ("no", "yes")
    shown = number(values[values <= cut].max())
    return label, (f"≤ {shown}", f"> {shown}")


def _children(tree: Any, node: int) -> list[int]:
    return (
        []
        if tree is None or tree.tree_.children_left[node] < 0
        else [tree.tree_.children_left[node], tree.tree_.children_right[node]]
    )


def _in_order(tree: Any, node: int) -> list[int]:
    return [leaf for child in _children(tree, node) for leaf in _in_order(tree, child)] or [node]


def _estimable(scored: Scored, leaf: Ints, honest: np.ndarray) -> bool:
    """Whether every leaf has some of both arms in the honest half. No outcome is looked at."""
    arm = scored.sample.treated
    return all(
        len(np.unique(scored.units[(leaf == node) & honest & (arm == a)])) >= 3
        for node in np.unique(leaf)
        for a in (0, 1)
    )


def _pruned(scored: Scored, rows: Ints, seed: int, allowed: Any) -> Any:
    """The best-first tree whose size has the least cross-validated error. None if that is no split at all."""
    from sklearn.tree import DecisionTreeRegressor

    sample = scored.sample
    rows = rows[content_order(sample.x[rows], scored.scores[rows])]
    x, y, w = sample.x[rows], scored.scores[rows], sample.w[rows]
    rarer = min(sample.treated.mean(), 1 - sample.treated.mean())
    smallest = max(int(LEAF_PER_ARM / rarer), len(rows) // 25)
    fold = make_folds(np.unique(scored.units[rows], return_inverse=True)[1], 5, SPLIT_SEED, shuffle=True)

    def grown(leaves: int, train: Any) -> Any:
        tree = DecisionTreeRegressor(max_leaf_nodes=leaves, min_samples_leaf=smallest, random_state=seed)
        return tree.fit(x[train], y[train], sample_weight=w[train])

    def error(leaves: int) -> float:
        total = 0.0
        for k in range(5):
            train, test = fold != k, fold == k
            predicted = grown(leaves, train).predict(x[test]) if leaves > 1 else np.average(y[train], weights=w[train])
            total += float(w[test] @ (y[test] - predicted) ** 2)
        return total

    sizes = range(1, MAX_LEAVES + 1)
    for _, leaves in sorted(zip(in_parallel(error, sizes), sizes, strict=True)):
        if leaves == 1 or allowed((tree := grown(leaves, slice(None))).apply(sample.x)):
            return tree if leaves > 1 else None
    return None
