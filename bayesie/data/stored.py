"""Opening the JSON files that bayesie itself saves."""

import json
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from bayesie.data.text import read_text, require_file
from bayesie.errors import InputError

Model = TypeVar("Model", bound=BaseModel)
MAX_MEGABYTES = 200


def read_stored(path: Path, model: type[Model], what: str) -> Model:
    """Open a file of `model`, whose `format` field has the newest format number as its default."""
    require_file(path, MAX_MEGABYTES)
    newest = model.model_fields["format"].default
    try:
        content = json.loads(read_text(path))
        found = content.get("format") if isinstance(content, dict) else None
        if not isinstance(found, int):
            raise InputError(f"{path.name} is not a {what} saved by bayesie: it has no format number.")
        if found > newest:
            raise InputError(f"{path.name} has format {found}, and this bayesie reads up to {newest}. Upgrade bayesie.")
        return model.model_validate(content)
    except json.JSONDecodeError as error:
        fault = f"line {error.lineno}: {error.msg}"
    except RecursionError:
        fault = "its brackets are nested too deeply"
    except ValidationError as error:
        first = error.errors()[0]
        fault = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    raise InputError(f"{path.name} is not a whole {what} ({fault}). Restore it from a copy, or make it again.")
