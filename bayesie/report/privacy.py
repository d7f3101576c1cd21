"""What is published, with groups of one or two under their aliases."""

from collections.abc import Mapping
from typing import Any

from bayesie.report.languages import AnyStored

_NAMING_A_PRIOR = ("prior", "group", "not_locked", "left_out")  # fields, and the values of messages
_KEYED_BY_PRIOR = ("prob_best",)


def under_aliases(stored: AnyStored, aliases: Mapping[str, str]) -> AnyStored:
    return type(stored).model_validate(_replaced(stored.model_dump(), None, aliases)) if aliases else stored


def _replaced(content: Any, field: str | None, aliases: Mapping[str, str]) -> Any:
    if isinstance(content, str):
        return aliases.get(content, content) if field in _NAMING_A_PRIOR else content
    if isinstance(content, list):
        return [_replaced(item, field, aliases) for item in content]
    if not isinstance(content, dict):
        return content
    if field in _KEYED_BY_PRIOR:
        return {aliases.get(name, name): value for name, value in content.items()}
    return {name: _replaced(value, name, aliases) for name, value in content.items()}
