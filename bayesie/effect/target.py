"""What an estimate is of: the one key that joins evidence, priors, thresholds, values and views."""

from dataclasses import dataclass, field
from typing import Literal

from bayesie.effect.messages import Words
from bayesie.effect.units import Estimand


@dataclass(frozen=True)
class Arm:
    """A treated arm: its `name` as the user gave it, and its `label` for readers.

    Two arms are the same if they are one `value` of one `column` against one `control`, however each was named.
    """

    column: str
    value: str
    name: str = field(compare=False)
    label: str = field(compare=False)
    control: str = ""


@dataclass(frozen=True)
class Part:
    """A subgroup, a quantile, a group that a forest or a tree formed, an interaction, or a contrast of arms.

    A subgroup is a `level` of the column `by`. An interaction with an amount has no level.
    """

    kind: Literal["subgroup", "quantile", "forest", "tree", "interaction", "contrast"]
    level: Words
    by: str | None = None
    by_label: str | None = field(default=None, compare=False)

    def __str__(self) -> str:
        if self.kind == "interaction":
            return f"interaction {self.by}={self.level}".removesuffix("=")
        return f"{self.by or self.kind}={self.level}"


@dataclass(frozen=True, kw_only=True)
class Target:
    """What one estimate is of: the `outcome`'s name, the `arm`, the `round`, the `part` of the sample, the `estimand`.

    Several designs may estimate one effect, so `design` and `repeat` say which estimate it is. In a record no two
    analyses share a target, and `arm` is named only if there are several.
    """

    outcome: str | None
    arm: str | None = None
    round: str | None = None
    part: Part | None = None
    estimand: Estimand | None = None
    design: str
    repeat: int = 1

    def __str__(self) -> str:
        name = self.outcome or "the outcome"
        if self.round:
            name += f"[round={self.round}]"
        if self.part:
            name += f"[{self.part}]"
        qualities = [self.design, self.estimand, self.arm and f"arm {self.arm}"]
        if self.repeat > 1:
            qualities.append(f"estimate {self.repeat}")
        return f"{name} ({', '.join(filter(None, qualities))})"
