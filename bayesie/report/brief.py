"""The one-page brief for a minister, in English or Spanish."""

import math
import tomllib
from collections.abc import Iterable, Sequence
from importlib import resources
from itertools import accumulate
from typing import Any, NamedTuple

from bayesie.data.outcomes import capped_shares
from bayesie.effect.wording import number
from bayesie.report.appraisal import Appraisal, arm_name, choice
from bayesie.report.reading import Reading, as_percent, chance_range
from bayesie.study.record import Payoff, Variation

IN_PROSE = 3  # findings; more go into a table
ROOM = 14.5  # on one page, in rows of that table. A decision takes two, and each note or sentence on who benefits half


class Entry(NamedTuple):
    """One finding, both as sentences and as the cells of a table's row."""

    label: str
    verdict: str
    sentences: list[str]
    cells: list[str]
    notes: list[str]


class Brief:
    def __init__(self, language: str) -> None:
        self.language = language
        text = (resources.files("bayesie.report") / "brief.toml").read_text(encoding="utf-8")
        self.words = tomllib.loads(text)[language]

    def values(
        self, readings: Sequence[Reading], options: Sequence[Appraisal], variation: Sequence[Variation]
    ) -> dict[str, Any]:
        words, varied = self.words, self.variation(variation)
        best_first = sorted(options, key=lambda one: -max(one.nets.values()))
        decisions = (best_first if choice(options) else options)[:3]
        entries = [self._finding(reading) for reading in readings]
        filled = accumulate(1 + len(entry.notes) / 2 for entry in entries)
        taken = sum(2 * len(one.bases) + (bool(one.uncapped) + bool(one.at_odds)) / 2 for one in decisions)
        shown = entries[: sum(rows <= ROOM - taken - len(varied[:4]) / 2 for rows in filled)]
        left = len(readings) + len(options) + len(varied) - len(shown) - len(decisions) - len(varied[:4])
        ranges = any(reading.informed for reading in readings)
        return {
            "language": self.language,
            "words": words,
            "choice": self.choice(options),
            "decisions": [self._decision(one) for one in decisions],
            "findings": shown,
            "prose": len(shown) + taken // 4 <= IN_PROSE,
            "variation": varied[:4],
            "footer": " ".join([*[words["ranges"]] * ranges, words["more" if left else "footer"]]),
        }

    def choice(self, options: Sequence[Appraisal]) -> str | None:
        """Which arm to scale up, if there are several; or else that the analyses disagree, if they do."""
        if (best := choice(options)) is None:
            disagree = len({one.verdict for one in options}) > 1 and not all(one.money.arm for one in options)
            return str(self.words["disagree"]) if disagree else None
        names = [arm_name(arm, self.words["arm"]) for arm in best.arms] + [self.words["no_arm"]] * best.or_none
        which = "choose_none" if not best.arms else "choose" if len(names) == 1 else "choose_depends"
        if best.by_cost and len(names) > 1:
            which = "choose_by_cost"
        return str(self.words[which].format(arms=f" {self.words['or']} ".join(names)))

    def variation(self, found: Sequence[Variation]) -> list[str]:
        """A sentence for each look at who benefits. A broad search that missed what a subgroup shows is left out."""
        clear = {one.label for one in found if one.differs}
        return [
            self.words[("differs" if one.differs else "alike") + "_by" * bool(one.by)].format(**one.model_dump())
            for one in sorted(found, key=lambda one: not one.differs)
            if one.differs or one.by or one.label not in clear
        ]

    def _local(self, digits: str) -> str:
        return digits.replace(",", "\u202f").replace(".", ",") if self.language == "es" else digits

    def _plainly(self, label: str) -> str:
        for term, words in self.words["terms"].items():
            label = label.replace(f"({term})", f"({words})").replace(f", {term})", f", {words})")
        return label

    def _chances(self, chances: Iterable[float]) -> str:
        words = self.words
        return chance_range(chances, words["to"]).replace("<", words["under"]).replace(">", words["over"])

    def _sum(self, option: Appraisal, payoffs: Sequence[Payoff]) -> str:
        amounts = self._local(f" {self.words['to']} ".join(option.expected(payoffs)))
        return f"{option.money.currency} {amounts}".strip()

    def _on_one_basis(self, option: Appraisal) -> list[str]:
        words, money = self.words, option.money
        _, lowest, highest = option.figures()
        gain = ("gain_all" if money.participants else "gain_each") + ("_offered" if money.cost_per else "")
        sentences = [
            words["pays_chance"].format(chance=self._chances(option.chances)),
            words[gain].format(
                participants=self._local(f"{money.participants or 1:,.0f}"), amount=self._sum(option, money.payoffs)
            ),
            words["downside"].format(lowest=self._local(lowest), highest=self._local(highest)),
        ]
        if option.uncapped:
            chances = self._chances(option.uncapped_chances)
            sentences.append(words["pays_uncapped"].format(chance=chances, amount=self._sum(option, option.uncapped)))
        if option.scale_up is not None:
            sentences.append(words["bet_on" if option.scale_up else "bet_off"])
        return sentences

    def _reconciled(self, option: Appraisal, reading: Reading) -> str:
        even = option.money.payoffs[0].break_even
        which = "at_odds_several" if even is None else "at_odds_logs" if reading.on_the_mean else "at_odds"
        return str(
            self.words[which].format(
                label=self._plainly(reading.analysis.label),
                bar=self._amount(reading, reading.analysis.threshold or 0),
                even=self._amount(reading, even or 0),
            )
        )

    def _decision(self, option: Appraisal) -> tuple[str, str, list[str]]:
        """The verdict, its heading, and its paragraphs."""
        words, money = self.words, option.money
        what = words["this_arm" if money.arm else "programme"]
        terms = {
            "cost": f"{money.currency} {self._local(number(money.cost))}".strip(),
            "take_up": f"{money.take_up or 1:.0%}",
        }
        paragraphs, sentences = [], []
        if option.otherwise:
            for one in option.bases:
                verdict = words[f"pays_{one.own_verdict}"].format(what=what)
                opening = words[f"if_{one.money.cost_per}"].format(verdict=verdict, **terms)
                paragraphs.append(" ".join([opening, *self._on_one_basis(one)]))
        else:
            sentences = self._on_one_basis(option)
            sentences.append(words[f"cost_{money.cost_per}" if money.cost_per else "cost"].format(**terms))
        if reading := option.at_odds:
            sentences.append(self._reconciled(option, reading))
        sentences += [
            words["counted"].format(outcomes=self._plainly(option.benefits)),
            *[words["uncounted"].format(outcomes="; ".join(money.uncounted))] * bool(money.uncounted),
            *[words["assumptions"]] * bool(money.caveats),
            *[words["warning"]] * bool(option.doubted),
        ]
        heading = words[f"pays_{option.verdict}"].format(what=what)
        heading = f"{arm_name(money.arm, words['arm'])}: {heading}" if money.arm else heading[0].upper() + heading[1:]
        if option.design:
            heading = self._plainly(f"{heading.removesuffix('.')} ({option.design}).")
        return option.verdict, heading, [*paragraphs, " ".join(sentences)]

    def _amount(self, reading: Reading, value: float, spread: float | None = None, with_units: bool = True) -> str:
        """An effect in logs is told as the percentage change that it implies."""
        if reading.in_logs:
            return self._local(as_percent(value, spread))
        units = self.words["units"].get(reading.units, reading.units) * with_units
        return f"{self._local(number(value * reading.scale, spread))} {units}".strip()

    def _disclosures(self, reading: Reading) -> list[str]:
        one, words, notes = reading.analysis, self.words, []
        if mean := reading.on_the_mean:
            change = number(mean.values["estimate"], mean.values["se"])
            notes.append(words["on_the_mean"].format(change=self._local(change)))
        if one.capped:
            ends = [words[end].format(share=self._local(share)) for end, share in capped_shares(one.capped).items()]
            notes.append(words["capped"].format(ends=f" {words['and']} ".join(ends)))
        if reading.uncapped_chances:
            notes[-1] += " " + words["uncapped"].format(chance=self._chances(reading.uncapped_chances))
        if (free := one.scale_free) and free.summary.prob_benefit is not None:
            note = words["scale_free"].format(chance=self._chances([free.summary.prob_benefit]))
            if free.as_ratio:
                note += " " + words["ratio"].format(
                    change=self._local(as_percent(free.summary.estimate, free.summary.sd))
                )
            notes.append(note)
        return notes

    def _finding(self, reading: Reading) -> Entry:
        one, words = reading.analysis, self.words
        told = words.get(f"helps_{reading.verdict}") if one.threshold is None else None
        if reading.own_target:
            told = words.get(f"target_{reading.verdict}")
        chances = reading.chances and self._chances(reading.chances_to_quote)
        label, verdict = self._plainly(one.label), (told or words[reading.verdict]).format(chance=chances)
        if one.withheld:
            return Entry(label, verdict, [], ["–"] * 4, [words["withheld"]])
        found = reading.modelled or one.frequentist
        spread = reading.spread(found)
        sentences, cells = [words["unbounded"]], [words["unknown"], "–", "–", "–"]
        if math.isfinite(found.upper - found.lower):
            estimate = self._amount(reading, found.estimate, spread)
            lower, upper = (self._amount(reading, end, spread, False) for end in (found.lower, found.upper))
            sentences = [words["estimate"].format(estimate=estimate, lower=lower, upper=upper)]
            cells[0] = f"{estimate} ({lower} {words['to']} {upper})"
        if one.n and not one.analysis.partition(": ")[2]:  # with several arms, n counts them all
            sentences.append(words["size"].format(n=self._local(f"{one.n:,}")))
        if reading.verdict == "margin":
            return Entry(label, verdict, sentences, cells, [words["allows_harm"], *self._disclosures(reading)])
        asked = one.threshold_source == "respondents"
        side = words["above" if one.better == "higher" else "below"]
        cells[1] = (
            f"{side} {self._amount(reading, one.threshold or 0, with_units=False)}" + f" ({words['asked']})" * asked
        )
        if one.threshold is not None:
            bar = self._amount(reading, one.threshold, with_units=reading.units != "asinh units")
            needed = "target" if reading.own_target else "needed"
            sentences.append(words["asked_for" if asked else needed].format(side=side, bar=bar))
        if reading.flat:
            cells[2] = self._chances([reading.clears(reading.flat.after) or 0])
            sentences.append(words["helps" if one.threshold is None else "alone"].format(chance=cells[2]))
        if reading.informed and reading.flat:
            cells[3] = self._chances(reading.clears(update.after) or 0 for update in reading.informed)
            sentences.append(words["informed"].format(chance=cells[3]))
        notes = self._disclosures(reading)
        notes += [words["surprise"]] * any(update.robust for update in reading.informed)
        if one.caveat:
            gap = abs(found.estimate - (one.threshold or 0))
            notes.append(words["assumption"].format(bias=self._amount(reading, gap, spread)))
        return Entry(label, verdict, sentences, cells, notes + [words["warning"]] * bool(reading.alerts))
