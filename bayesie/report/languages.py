"""The languages that a report can be written in: English, and one for each catalogue in `locales`."""

import gettext
import io
from functools import cache
from importlib import resources
from typing import TypeVar

from bayesie.effect.messages import ENGLISH, Language, spoken, term, translated
from bayesie.effect.stored import Stored
from bayesie.errors import one_of

LOCALES = resources.files("bayesie.report") / "locales"
AnyStored = TypeVar("AnyStored", bound=Stored)


def language_codes() -> list[str]:
    catalogues = sorted(file.name.removesuffix(".po") for file in LOCALES.iterdir() if file.name.endswith(".po"))
    return [ENGLISH.code, *catalogues]


def language_called(code: str) -> Language:
    code = one_of("language", code, language_codes())
    return ENGLISH if code == ENGLISH.code else _loaded(code)


@cache
def _loaded(code: str) -> Language:
    from babel import numbers
    from babel.messages import mofile, pofile

    compiled = io.BytesIO()
    with (LOCALES / f"{code}.po").open("rb") as file:
        mofile.write_mo(compiled, pofile.read_po(file))
    compiled.seek(0)
    catalogue = gettext.GNUTranslations(compiled)
    return Language(code, catalogue, numbers.get_decimal_symbol(code), numbers.get_group_symbol(code))


def retold(stored: AnyStored) -> AnyStored:
    """The same numbers, with every message in the language being spoken."""
    return stored if spoken() is ENGLISH else type(stored).model_validate(stored.model_dump(exclude={"kind"}))


def translator_credits() -> str:
    """What the catalogue says of who wrote it. English has no such line."""
    credits_id = term("translator-credits")
    return "" if translated(credits_id) == credits_id else translated(credits_id)
