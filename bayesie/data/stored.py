"""Opening the JSON files that bayesie itself saves."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from bayesie.data.text import read_text, require_file
from bayesie.errors import InputError

Model = TypeVar("Model", bound=BaseModel)
MAX_MEGABYTES = 200


def read_stored(path: Path, model: type[Model], what: str, migrate: Callable[[Any], Any] = dict) -> Model:
    """Open a file of `model`, whose `format` field has the newest format number as its default.

    `migrate` turns the content of an older format into the newest.
    """
    require_file(path, MAX_MEGABYTES)
    newest = model.model_fields["format"].default
    try:
        content = json.loads(read_text(path))
        number = content.get("format") if isinstance(content, dict) else None
        if not isinstance(number, int):
            raise InputError(f"{path.name} is not a {what} saved by bayesie: it has no format number.")
        if number > newest:
            raise InputError(
                f"{path.name} has format {number}, and this bayesie reads up to {newest}. Upgrade bayesie."
            )
        return model.model_validate(content if number == newest else migrate(content))
    except json.JSONDecodeError as error:
        fault = f"line {error.lineno}: {error.msg}"
    except (LookupError, TypeError, AttributeError) as error:
        fault = f"it does not fit its own format, at {error}"
    except RecursionError:
        fault = "its brackets are nested too deeply"
    except ValidationError as error:
        first = error.errors()[0]
        fault = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    raise InputError(f"{path.name} is not a whole {what} ({fault}). Restore it from a copy, or make it again.")
