"""Exhibits that an earlier format of the record stored."""

from pydantic import ValidationError

from bayesie.effect.units import Outcome
from bayesie.errors import InputError
from bayesie.evaluation.migration import CarriedOver
from bayesie.report.exhibits import Section
from bayesie.report.views.registry import view


@view.register
def _(result: CarriedOver, outcome: Outcome) -> list[Section]:
    try:
        return [Section.model_validate(section) for section in result.sections]
    except ValidationError as error:
        raise InputError(
            f"A table or figure in the record is not whole ({error.errors()[0]['msg']}). Restore the record from a "
            "copy, or make it again."
        ) from None
