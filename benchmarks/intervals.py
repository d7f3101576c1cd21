"""How often 95% intervals cover the truth, over seeded simulations."""

from joblib import Parallel, delayed
from scenarios import SCENARIOS, coverage, interrupted
from validate import markdown, verdict

TRIALS = 1000


def measure():
    scenarios = SCENARIOS | {
        "Interrupted series, uncorrected Newey-West (not the default)": interrupted(se="newey_west")
    }
    shares = Parallel(n_jobs=-1)(delayed(coverage)(scenario, TRIALS) for scenario in scenarios.values())
    rows = []
    for name, share in zip(scenarios, shares, strict=True):
        top = 97 if name.startswith("Surrogate") else 98
        rows.append([name, f"{share:.1%}", f"93% to {top}%", verdict(0.93 <= share <= top / 100)])
    return (
        markdown(["Simulated design", "Coverage", "Target", "Result"], rows)
        + f"\n\n{TRIALS:,} simulations each, so each figure is good to about ±1.4 points."
    )
