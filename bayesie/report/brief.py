"""The one-page brief for a minister, in English or Spanish."""

import math
import tomllib
from collections.abc import Iterable, Sequence
from importlib import resources
from typing import Any

from bayesie.effect.wording import number
from bayesie.report.reading import Reading, chance_range, money_figures, verdict
from bayesie.study.record import Money

MAX_FINDINGS = 6


class Brief:
    def __init__(self, language: str) -> None:
        self.language = language
        text = (resources.files("bayesie.report") / "brief.toml").read_text(encoding="utf-8")
        self.words = tomllib.loads(text)[language]

    def values(self, readings: Sequence[Reading], money: Sequence[Money]) -> dict[str, Any]:
        more = self.words["more"].format(count=len(readings) - MAX_FINDINGS) + " "
        return {
            "language": self.language,
            "decisions": [self._decision(one) for one in money[:2]],
            "findings": [self._finding(reading) for reading in readings[:MAX_FINDINGS]],
            "footer": more * (len(readings) > MAX_FINDINGS) + self.words["footer"],
        }

    def _local(self, digits: str) -> str:
        return digits.replace(",", "\u202f").replace(".", ",") if self.language == "es" else digits

    def _plainly(self, label: str) -> str:
        for term, words in self.words["terms"].items():
            label = label.replace(f"({term})", f"({words})")
        return label

    def _chances(self, chances: Iterable[float]) -> str:
        return (
            chance_range(chances, self.words["to"]).replace("<", self.words["under"]).replace(">", self.words["over"])
        )

    def _decision(self, money: Money) -> tuple[str, str, list[str]]:
        words = self.words
        chances = [payoff.prob_cost_effective for payoff in money.payoffs]
        expected, lowest, highest = money_figures(money)
        amounts = self._local(f" {words['to']} ".join(expected))
        sentences = [
            words["pays_chance"].format(chance=self._chances(chances)),
            words["gain_all" if money.participants else "gain_each"].format(
                participants=self._local(f"{money.participants or 1:,.0f}"),
                amount=f"{money.currency} {amounts}".strip(),
            ),
            words["downside"].format(lowest=self._local(lowest), highest=self._local(highest)),
            words["cost"].format(cost=f"{money.currency} {self._local(number(money.cost))}".strip()),
            words["counted"].format(outcomes=self._plainly("; ".join(money.outcomes))),
        ]
        return (
            verdict(chances),
            words[f"pays_{verdict(chances)}"],
            sentences + [words["warning"]] * bool(money.caveats),
        )

    def _finding(self, reading: Reading) -> tuple[str, list[str]]:
        one, words = reading.analysis, self.words
        told = words.get(f"helps_{reading.verdict}") if one.threshold is None else None
        heading = f"{self._plainly(one.label)}: {told or words[reading.verdict]}"
        if one.withheld:
            return heading, [words["withheld"]]

        def amount(value: float, spread: float | None, with_units: bool = True) -> str:
            units = words["units"].get(reading.units, reading.units) * with_units
            return f"{self._local(number(value * reading.scale, spread))} {units}".strip()

        found, spread = one.frequentist, reading.spread(one.frequentist)
        sentences = [words["unbounded"]]
        if math.isfinite(found.upper - found.lower):
            ends = {"lower": amount(found.lower, spread, False), "upper": amount(found.upper, spread, False)}
            sentences = [words["estimate"].format(estimate=amount(found.estimate, spread), **ends)]
        sentences += [words["size"].format(n=self._local(f"{one.n:,}"))] if one.n else []
        if reading.verdict == "margin":
            return heading, [*sentences, words["allows_harm"]]
        if one.threshold is not None:
            side = "above" if one.better == "higher" else "below"
            sentences.append(words[side].format(bar=amount(one.threshold, None, False)))
        if reading.flat:
            alone = self._chances([reading.clears(reading.flat.after) or 0])
            sentences.append(words["helps" if one.threshold is None else "alone"].format(chance=alone))
        if reading.informed and reading.flat:
            informed = self._chances(reading.clears(update.after) or 0 for update in reading.informed)
            sentences.append(words["informed"].format(chance=informed))
        sentences += [words["surprise"]] * any(update.robust for update in reading.informed)
        if one.caveat:
            sentences.append(
                words["assumption"].format(bias=amount(abs(found.estimate - (one.threshold or 0)), spread))
            )
        return heading, sentences + [words["warning"]] * bool(reading.alerts)
