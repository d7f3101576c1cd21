"""The base of every table in the study file, and the kinds of value that they share."""

from typing import Annotated, Any, Literal, get_args, get_origin

from pydantic import BaseModel, BeforeValidator, ConfigDict, model_validator

from bayesie.errors import suggestion


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [value]


def _bare_list(value: object) -> object:
    return [value] if isinstance(value, dict) else value


Columns = Annotated[list[str], BeforeValidator(_as_list)]
Values = Annotated[list[str | int | float | bool], BeforeValidator(_as_list)]
OneOrMany = BeforeValidator(_bare_list)  # lets [name] stand for a single [[name]]
Value = str | int | float | bool
Learner = Literal["flexible", "linear"]
SPELLINGS = {"winsorize": "winsorise", "standardize": "standardise"}
ABOUT_LEARNER = "Whether the models may bend where the data support it, or are straight lines."


class Settings(BaseModel):
    """Keys and fixed choices are read in any letter case. An unknown key is refused, with the nearest."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        tidy = {}
        for name, value in given.items():
            field = name.strip().lower().replace("-", "_")
            field = SPELLINGS.get(field, field)
            if field not in cls.model_fields:
                raise ValueError(f"the key '{name}' is not known here. {suggestion(name, cls.model_fields)}")
            if field in tidy:
                raise ValueError(f"the key '{field}' is given twice. Keep one.")
            annotation = cls.model_fields[field].annotation
            choice = any(get_origin(kind) is Literal for kind in (annotation, *get_args(annotation)))
            tidy[field] = value.strip().lower() if choice and isinstance(value, str) else value
        return tidy
