"""An honest causal tree (Athey and Imbens 2016), grown on doubly robust scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Unpack

import numpy as np
import pandas as pd

from bayesie.data.columns import Names
from bayesie.data.options import Randomised, takes
from bayesie.designs.heterogeneity import groups
from bayesie.designs.heterogeneity.groups import GroupComparison
from bayesie.designs.heterogeneity.scores import SPLIT_SEED, Scored, score_trial
from bayesie.effect.arrays import Floats, Ints
from bayesie.effect.distribution import Printed
from bayesie.effect.evidence import Evidence, Supplement
from bayesie.effect.messages import Words, laid_out, say, together
from bayesie.effect.stored import Result, Stored
from bayesie.effect.summary import Summary
from bayesie.effect.target import Part
from bayesie.effect.wording import number
from bayesie.errors import InputError
from bayesie.regression.resampling import content_order, in_parallel, make_folds

MAX_LEAVES = 8
LEAF_PER_ARM = 20  # rows expected from the smaller arm, in each half


class Leaf(Stored):
    name: Words
    rule: Words
    n: int
    honest: Summary
    splitting: Summary


class Split(Stored):
    """A question about a `covariate`, and for each answer a further split or the number of a leaf."""

    covariate: Words
    answers: tuple[Words, Words]
    children: tuple["Split | int", "Split | int"]


class TreeSummary(Result):
    """`root` is absent if every split was pruned. Its leaves are given by their place in `leaves`."""

    verdict: Words
    leaves: list[Leaf]
    root: Split | None = None
    comparison: GroupComparison


@dataclass(frozen=True, kw_only=True, repr=False)
class CausalTree(Printed):
    """`leaves` are the honest estimates. `splitting` are the same leaves in the half that chose them."""

    rules: Mapping[str, str]
    leaves: Mapping[str, Evidence]
    splitting: Mapping[str, Evidence]
    tests: pd.DataFrame
    covariates: pd.DataFrame
    root: Split | None
    comparison: GroupComparison

    @property
    def verdict(self) -> str:
        if self.root is None:
            return say("Cross-validation pruned every split: the tree finds no groups with different effects.")
        if self.tests.p_holm.min() < 0.05:
            return say("In the half held out, some leaves differ by more than chance would give.")
        return say("In the half held out, no two leaves clearly differ: the tree's apparent differences may be noise.")

    def reported(self) -> list[Evidence | Supplement]:
        leaves = [
            Leaf(
                name=name,
                rule=self.rules[name],
                n=leaf.n or 0,
                honest=leaf.summary(),
                splitting=self.splitting[name].summary(),
            )
            for name, leaf in self.leaves.items()
        ]
        summary = TreeSummary(verdict=self.verdict, leaves=leaves, root=self.root, comparison=self.comparison)
        first = next(iter(self.leaves.values()))
        supplement = Supplement(outcome=first.outcome, arm=first.arm, result=summary)
        return [*self.leaves.values(), supplement] if self.root else [supplement]

    def __repr__(self) -> str:
        lines = [f"{name} ({self.rules[name]}): {leaf.in_words()}" for name, leaf in self.leaves.items()]
        return "\n".join([self.verdict, *lines])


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
    ends = _in_order(tree, 0)
    names = {node: say("Leaf {number}", number=number) for number, node in enumerate(ends, 1)}
    members = {name: (leaf == node) & honest for node, name in names.items()}
    rules: dict[str, str] = {}

    def described(node: int, path: list[str]) -> Split | int:
        if node in names:
            rules[names[node]] = together(path, "; ") or say("everyone")
            return ends.index(node)
        column = tree.tree_.feature[node]
        covariate = sample.encoding.labels[column]
        answers = _answers(sample.x[:, column], tree.tree_.threshold[node])
        lower, upper = (
            described(child, [*path, laid_out("{covariate}: {answer}", covariate=covariate, answer=answer)])
            for child, answer in zip(_children(tree, node), answers, strict=True)
        )
        return Split(covariate=covariate, answers=answers, children=(lower, upper))

    root = described(0, [])
    method = say("Honest causal tree, doubly robust")
    return CausalTree(
        rules=rules,
        leaves={
            name: scored.effect(rows, method, design="tree", part=Part("tree", name)) for name, rows in members.items()
        },
        splitting={
            name: scored.effect((leaf == node) & ~honest, say("Splitting half")) for node, name in names.items()
        },
        tests=groups.pairwise(scored, members),
        covariates=groups.covariate_means(scored, members),
        root=root if isinstance(root, Split) else None,
        comparison=groups.compare_groups(scored, members),
    )


def _answers(values: Floats, cut: float) -> tuple[str, str]:
    if np.isin(values, (0, 1)).all():
        return say("no"), say("yes")
    shown = number(values[values <= cut].max())
    return laid_out("≤ {cut}", cut=shown), laid_out("> {cut}", cut=shown)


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
    x = sample.x[rows]
    y = scored.scores[rows]
    w = sample.w[rows]
    rarer = min(sample.treated.mean(), 1 - sample.treated.mean())
    smallest = max(int(LEAF_PER_ARM / rarer), len(rows) // 25)
    fold = make_folds(np.unique(scored.units[rows], return_inverse=True)[1], 5, SPLIT_SEED, shuffle=True)

    def grown(leaves: int, train: Any) -> Any:
        tree = DecisionTreeRegressor(max_leaf_nodes=leaves, min_samples_leaf=smallest, random_state=seed)
        return tree.fit(x[train], y[train], sample_weight=w[train])

    def error(leaves: int) -> float:
        total = 0.0
        for k in range(5):
            train = fold != k
            test = fold == k
            predicted = grown(leaves, train).predict(x[test]) if leaves > 1 else np.average(y[train], weights=w[train])
            total += float(w[test] @ (y[test] - predicted) ** 2)
        return total

    sizes = range(1, MAX_LEAVES + 1)
    for _, leaves in sorted(zip(in_parallel(error, sizes), sizes, strict=True)):
        if leaves == 1 or allowed((tree := grown(leaves, slice(None))).apply(sample.x)):
            return tree if leaves > 1 else None
    return None
