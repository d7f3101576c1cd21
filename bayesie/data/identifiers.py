"""Columns whose names say that they identify someone."""

import re

_UNITS = (
    "hh|hhd|hhold|household|p|per|pers|person|ind|indiv|individual|resp|respondent|case|subj|subject|part|participant"
    "|pupil|student|stud|st|child|woman|mother|member|patient|client|worker|farmer|firm|business|unique|u|uu|user"
    "|unit|record|survey|school|sch|village|vill|class|cluster|hogar|persona|alumno|estudiante|empresa|encuesta"
)
_NAME = re.compile(
    rf"(.*[_\W])?id(?:[_\W].*|\d*)|({_UNITS})id\d*|id({_UNITS})"
    r"|(hh|household|respondent|person|pupil|student|firm|hogar)(_?(no|num|number|code))?"
    r"|(.*_)?(folio|identifier|identificador)|key|ident"
)


def looks_like_an_id(name: object) -> bool:
    """Such as id, hhid, pupil_id, RespondentID, id_hogar or folio; but not paid or valid."""
    words = re.sub(r"(?<=[a-z])(?=I[dD]($|[^a-z]))", "_", str(name).strip())
    return bool(_NAME.fullmatch(words.casefold()))
