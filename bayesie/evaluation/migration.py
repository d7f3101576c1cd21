"""Opening records of formats 1 and 2, which named each analysis by text and stored their exhibits ready drawn."""

import re
from collections.abc import Collection
from typing import Any

from pydantic import JsonValue

from bayesie.designs.shared.variation import Variation
from bayesie.effect.stored import Result
from bayesie.evaluation.record import FORMAT

Content = dict[str, Any]

_NAME = re.compile(r"(?P<design>\w+)(?P<rest>.*)", re.DOTALL)
_UNITS = {
    "percentage points": "pp",
    "standard deviations": "sd",
    "log points (0.01 ≈ 1%)": "log",
    "asinh units": "asinh",
}
_QUALIFIERS = {
    "itt": "one subgroup only",
    "compliers": "those who took part",
    "surrogate": "predicted from surrogates",
    "persistence": "discounted sum",
    "iv": "instrumental variables",
    "did": "difference in differences",
    "interrupted_series": "jump at the start",
    "interrupted_series_average": "average since the start",
    "rd": "at the cutoff",
    "response_surface": "response surface, {estimand}",
    "aipw": "doubly robust, {estimand}",
    "match": "matching, {estimand}",
}
_PARTS = {"itt": "subgroup", "quantiles": "quantile", "forest": "forest", "tree": "tree"}
_REBUILT = ("analysis", "label", "part", "estimand", "estimand_words", "reader_units", "reader_scale", "sections")


class CarriedOver(Result):
    """Tables, figures and text that an earlier format stored, and whose numbers it did not. They stay in English."""

    sections: list[JsonValue]


def from_formats_1_and_2(old: Content) -> Content:
    """Format 2 added only optional fields to format 1, so one migration serves both."""
    names = {analysis["analysis"] for analysis in old["analyses"]}
    analyses = [_analysis(analysis, names) for analysis in old["analyses"]]
    labelled = [(before["label"], after["target"]) for before, after in zip(old["analyses"], analyses, strict=True)]
    supplements = [_variation(variation) for variation in old.get("variation", [])]
    supplements += [{"result": result} for result in _carried(old.get("sections", []))]
    return _without(old, "variation", "sections") | {
        "format": FORMAT,
        "analyses": analyses,
        "money": [_money(money, labelled) for money in old.get("money", [])],
        "supplements": supplements,
    }


def _without(content: Content, *names: str) -> Content:
    return {name: value for name, value in content.items() if name not in names}


def _carried(sections: list[Any]) -> list[Content]:
    return [{"kind": CarriedOver.__name__, "sections": sections}] if sections else []


def _target(old: Content, names: Collection[str]) -> Content:
    """From a name such as "itt: visits by school", or "aipw 2" for a second estimate by one design."""
    design, rest = _NAME.findall(old["analysis"])[0]
    target = {"outcome": old["outcome"], "estimand": old["estimand"], "design": design}
    first, _, number = old["analysis"].rpartition(" ")
    if design != "itt" and design != "compliers" and number.isdecimal() and first in names:
        target["repeat"] = int(number)
        rest = rest.removesuffix(f" {number}")
    if old.get("part") is not None:
        target["part"] = {"kind": _PARTS[design], "level": old["part"]}
        if design == "itt":
            parent = sorted((name for name in names if old["analysis"].startswith(f"{name} by ")), key=len)[-1]
            target["part"]["by"] = old["analysis"].removeprefix(f"{parent} by ")
            rest = parent.removeprefix(design)
    if rest:
        target["arm"] = rest.removeprefix(": ")
    return target


def _labels(label: str, target: Content) -> tuple[str, str | None]:
    """The outcome's label and the arm's, from one such as "Income (Visits, those who took part)"."""
    qualifier = _QUALIFIERS.get(target["design"], "").format(estimand=target["estimand"])
    label = label.replace(f" ({qualifier})", "").replace(f", {qualifier})", ")").replace(f"({qualifier}, ", "(")
    arm = target.get("arm")
    if arm is None:
        return label, None
    if label.endswith(f" ({arm})"):
        return label.removesuffix(f" ({arm})"), arm
    both = re.fullmatch(r"(.*) \(((?:[^()]|\([^()]*\))*)\)", label, re.DOTALL)  # the arm's may hold brackets
    return (both[1], both[2]) if both else (label, arm)


def _analysis(old: Content, names: Collection[str]) -> Content:
    target = _target(old, names)
    label, arm_label = _labels(old["label"], target)
    is_share = old["reader_scale"] == 100
    outcome = {
        "name": old["outcome"],
        "label": label,
        "good_side": old["better"],
        "units": "" if is_share else _UNITS.get(old["reader_units"], old["reader_units"]),
        "share": is_share,
        "control_mean": old["control_mean"],
        "capped": old.get("capped"),
    }
    return _without(old, *_REBUILT, "better", "control_mean", "capped") | {
        "target": target,
        "outcome": outcome,
        "arm_label": arm_label,
        "updates": [_update(update, is_subgroup="by" in target.get("part", {})) for update in old["updates"]],
        "checks": [_check(check) for check in old["checks"]],
        "results": _carried(old["sections"]),
    }


def _update(old: Content, is_subgroup: bool) -> Content:
    if is_subgroup and old["prior"].endswith(", pooled"):
        return old | {"prior": old["prior"].removesuffix(", pooled"), "pooled": True}
    return old


def _check(old: Content) -> Content:
    check = _without(old, "table")
    if old.get("table"):
        (check["result"],) = _carried([{"title": "", "exhibits": [old["table"]]}])
    return check


def _money(old: Content, labelled: list[tuple[str, Content]]) -> Content:
    """Its outcomes were named by their labels. Of several analyses with one label, each is taken in turn."""
    benefits: list[Content] = []
    for wanted in old["outcomes"]:
        matches = [{"target": target} for label, target in labelled if label == wanted and "part" not in target]
        unused = [benefit for benefit in matches if benefit not in benefits]
        benefits.append((unused or matches)[0])
    design = benefits[0]["target"]["design"]
    in_trial = old["design"] is None if "design" in old else design == "itt"
    return _without(old, "outcomes", "arm", "design") | {"benefits": benefits, "in_trial": in_trial}


def _variation(old: Content) -> Content:
    return {"outcome": {"label": old["label"]}, "result": _without(old, "label") | {"kind": Variation.__name__}}
