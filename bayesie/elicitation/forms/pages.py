"""The bean board and the paper card: each one HTML file that needs no network."""

import hashlib
import json
import math
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from bayesie.elicitation.forms.questionnaire import Question, Questionnaire, fill
from bayesie.elicitation.grids import Grid

_TEMPLATES = Environment(
    loader=PackageLoader("bayesie.elicitation.forms", "."), autoescape=True, undefined=StrictUndefined
)


def _for_script(question: Question) -> dict[str, Any]:
    grid = question.grid
    bins = [
        {
            "label": label,
            "plain": str(interval),
            "harmful": interval.upper <= 0 if grid.better == "higher" else interval.lower >= 0,
            "straddles": interval.lower < 0 < interval.upper,
        }
        for label, interval in zip(question.bins, grid.bins, strict=True)
    ]
    harm = "lower" if grid.better == "higher" else "higher"  # the wording's name for it
    about = {"outcome": grid.outcome, "units": grid.units, "harm": harm}
    return {**question._asdict(), **about, "grid": None, "bins": bins}


def board(form: Questionnaire) -> str:
    words = form.words
    practice = Grid("practice", [-math.inf, -3, 0, 3, math.inf], beans=5, question=words["practice_question"])
    asked = form.ask(practice)._replace(hints=[fill(words["units"], units=words["practice_units"])])
    questions = [_for_script(question) for question in (asked, *form.questions)]
    # Sittings are stored under this, so a board that is only reworded still finds them.
    grids = [(grid.outcome, grid.units, grid.beans, grid.bins) for grid in form.grids]
    identity = hashlib.sha256(json.dumps([form.study_title, grids]).encode()).hexdigest()[:16]
    definition = {"id": identity, "words": dict(words), "questions": questions}
    return _TEMPLATES.get_template("board.html").render(form=form, words=words, definition=definition)


def card(form: Questionnaire) -> str:
    return _TEMPLATES.get_template("card.html").render(form=form, words=form.words, fill=fill)
