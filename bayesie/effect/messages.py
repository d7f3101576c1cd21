"""Sentences that keep their id and their values, so that they can be said again in another language."""

import gettext
import math
import re
import string
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from numbers import Integral, Real
from typing import Annotated, Any, NamedTuple

from pydantic import PlainSerializer, PlainValidator

_NUMBER_FORMAT = re.compile(r",?(\.\d{1,3})?[fg%]?")


class Language(NamedTuple):
    code: str
    catalogue: gettext.NullTranslations
    decimal_mark: str
    thousands_mark: str

    def digits(self, english: str) -> str:
        """A number that Python has formatted, with this language's marks and a true minus sign."""
        return english.translate({ord("."): self.decimal_mark, ord(","): self.thousands_mark, ord("-"): "−"})


ENGLISH = Language("en", gettext.NullTranslations(), ".", ",")
_spoken = ContextVar("language", default=ENGLISH)
spoken = _spoken.get


@contextmanager
def speaking(language: Language) -> Iterator[None]:
    """Every message that is made or opened in this block is in `language`."""
    earlier = _spoken.set(language)
    try:
        yield
    finally:
        _spoken.reset(earlier)


class Message(str):
    """Text that remembers the English template that it was filled from, which is its gettext `id`, and the `values`.

    It is an ordinary string, in the language being spoken. Adding to it, or putting it in an f-string, gives a plain
    string that can no longer be translated: use `say` or `together`. A `plural` template is chosen by the value `n`.
    """

    id: str
    values: dict[str, Any]
    plural: str | None

    def __new__(cls, id: str, values: Mapping[str, object], plural: str | None = None) -> "Message":
        plain: dict[str, Any] = {name: _storable(value) for name, value in values.items()}
        template = translated(id) if plural is None else spoken().catalogue.ngettext(id, plural, plain["n"])
        message = super().__new__(cls, _filled(template, plain))
        message.id = id
        message.values = plain
        message.plural = plural
        return message

    def __reduce__(self) -> tuple[Any, ...]:
        return Message, (self.id, self.values, self.plural)


def _storable(value: object) -> str | int | float:
    if isinstance(value, Message):
        return value
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, Real) and math.isfinite(value):
        return float(value)
    return str(value)


def _filled(template: str, values: Mapping[str, str | int | float]) -> str:
    """As `str.format`, but a template may come from a stored record, so it can only name a value and round it."""
    pieces = []
    for text, name, number_format, _ in string.Formatter().parse(template):
        pieces.append(text)
        if name is None:
            continue
        if name not in values or not _NUMBER_FORMAT.fullmatch(number_format or ""):
            raise ValueError(f"the message {template!r} has no usable value for {name!r}")
        value = values[name]
        if isinstance(value, str):
            pieces.append(value)
        else:
            no_minus_zero = "z" if isinstance(value, float) else ""
            pieces.append(spoken().digits(format(value, f"{no_minus_zero}{number_format}")))
    return "".join(pieces)


def say(template: str, /, **values: object) -> str:
    """A translatable message. Write the template out in the call, where Babel can find it."""
    return Message(template, values)


def say_counted(singular: str, plural: str, /, n: int, **values: object) -> str:
    """As `say`, in the form that the language has for `n` things."""
    return Message(singular, {"n": int(n), **values}, plural)


def laid_out(pattern: str, /, **values: object) -> str:
    """As `say`, for a pattern with no words of its own, such as "{name}: {value:.2f}"."""
    return Message(pattern, values)


def term(word: str) -> str:
    """Mark a name for translation, and leave it in English, as code looks things up by it."""
    return word


def translated(word: str) -> str:
    """A `term`, in the language being spoken."""
    return spoken().catalogue.gettext(word) if word else ""


def together(pieces: Iterable[str], separator: str = " ") -> str:
    """Messages and users' text, joined so that the messages stay translatable. Empty pieces are left out."""
    values = {f"part{number}": piece for number, piece in enumerate(filter(None, pieces), 1)}
    if len(values) < 2:
        return next(iter(values.values()), "")
    return Message(separator.join(f"{{{name}}}" for name in values), values)


def _stored(value: Any) -> Any:
    if not isinstance(value, Message):
        return value
    stored: dict[str, Any] = {"id": value.id}
    if value.plural is not None:
        stored["plural"] = value.plural
    if value.values:
        stored["values"] = {name: _stored(inner) for name, inner in value.values.items()}
    return stored


def _opened(stored: Any) -> str:
    if isinstance(stored, str):
        return stored
    try:
        values = {
            name: _opened(inner) if isinstance(inner, dict) else inner
            for name, inner in stored.get("values", {}).items()
        }
        return Message(stored["id"], values, stored.get("plural"))
    except (AttributeError, KeyError, TypeError):
        raise ValueError("this is neither text nor a message") from None


# A field that holds a message, which is stored as its id and values, or users' own text, which is stored as it is.
Words = Annotated[str, PlainValidator(_opened), PlainSerializer(_stored)]
