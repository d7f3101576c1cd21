"""The errors that bayesie raises on purpose, and the pieces their messages share."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Option = TypeVar("Option")


class BayesieError(Exception):
    """Base class of every error that bayesie raises on purpose."""


class InputError(BayesieError, ValueError):
    """Something the user can fix. The message names the place, the cause and the cure."""


class ConvergenceError(BayesieError):
    """A Stan fit that could not be trusted, even with safer settings."""


class ToolchainError(BayesieError):
    """CmdStan could not be installed, or could not compile or run a program."""


@contextmanager
def needs_extra(extra: str, what: str) -> Iterator[None]:
    """Turn the failed import of an optional package into the command that installs it."""
    try:
        yield
    except ImportError as error:
        raise InputError(
            f"{what} needs the '{extra}' extra, which is not installed ({error}). In bayesie's folder, run: "
            f'pip install ".[{extra}]"'
        ) from None


def listed(items: Iterable[object], most: int = 8) -> str:
    """Quote the first few items for a message."""
    names = [f"'{item}'" for item in items]
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def suggestion(word: object, known: Iterable[object]) -> str:
    """Name the known word nearest to a misspelt one, or else the choices."""
    names = {str(name).casefold(): str(name) for name in known}
    nearest = difflib.get_close_matches(str(word).casefold(), names, n=1)
    if nearest:
        return f"Did you mean '{names[nearest[0]]}'?"
    return f"Choose from {listed(names.values(), 15)}." if names else "There are none to choose from."


def one_of(argument: str, value: object, options: Iterable[Option]) -> Option:
    """Return the option that `value` names, in any letter case."""
    choices = list(options)
    for option in choices:
        if str(option).casefold() == str(value).strip().casefold():
            return option
    raise InputError(f"{argument} cannot be '{value}'. {suggestion(value, choices)}")
