"""The names that a bean file's columns go by."""

import re

from bayesie.data.cells import key

HEADINGS = {
    "respondent": ("respondent", "respondent id", "encuestado", "participante", "experto", "expert", "id", "name",
                   "nombre", "responseid", "response id", "key", "uuid"),
    "person": ("recipientemail", "externalreference", "externaldatareference"),
    "sitting": ("sitting",),
    "contact": ("email", "e-mail", "email address", "correo", "correo electrónico", "phone", "teléfono"),
    "group": ("group", "respondent group", "grupo", "role", "rol"),
    "outcome": ("outcome", "resultado", "variable"),
    "units": ("units", "unit", "unidades", "unidad"),
    "estimand": ("estimand",),
    "bin": ("bin", "bin label", "range", "interval", "intervalo", "rango"),
    "lower": ("lower", "bin lower", "bin low", "low", "from", "min", "desde"),
    "upper": ("upper", "bin upper", "bin high", "high", "to", "max", "hasta"),
    "beans": ("beans", "bean", "count", "chips", "frijoles", "fichas"),
    "total": ("total", "sum", "suma", "total beans"),
    "threshold": ("threshold", "umbral"),
    "time": ("submitted", "endtime", "end", "enddate", "submissiondate", "submission time", "recordeddate",
             "startdate", "timestamp", "date", "fecha"),
    "status": ("reviewstate", "review status", "validation status", "status"),
    "finished": ("finished",),
}  # fmt: skip


def plain_heading(text: str) -> str:
    """A heading without an ODK or Kobo group prefix, and with spaces for underscores."""
    return key(re.sub(r"^(?:[A-Za-z_]\w*[-/])+(?=[A-Za-z_])", "", text).replace("_", " "))


def field_name(outcome: str) -> str:
    """An outcome's name as survey platforms allow it in a field."""
    return re.sub(r"^(?=\d)|[^A-Za-z0-9_]", "_", outcome)
