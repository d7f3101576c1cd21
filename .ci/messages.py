"""Bring each catalogue up to date with the source, or start one: `python .ci/messages.py [CODE]`."""

import ast
import sys
from pathlib import Path

import jinja2
from babel.messages import Catalog, pofile

PACKAGE = Path(__file__).parent.parent / "bayesie"
LOCALES = PACKAGE / "report" / "locales"
TEMPLATES_TAKEN = {"say": 1, "term": 1, "say_counted": 2}


def _in_python(path):
    """Babel's own extractor misses a call that is nested in another's arguments."""
    calls = [node for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))) if isinstance(node, ast.Call)]
    for call in sorted(calls, key=lambda call: (call.lineno, call.col_offset)):
        templates = call.args[: TEMPLATES_TAKEN.get(getattr(call.func, "id", None), 0)]
        if templates and all(isinstance(template, ast.Constant) for template in templates):
            yield tuple(template.value for template in templates)


def _in_template(path):
    for call in jinja2.Environment().parse(path.read_text(encoding="utf-8")).find_all(jinja2.nodes.Call):
        if taken := TEMPLATES_TAKEN.get(getattr(call.node, "name", None)):
            yield tuple(template.value for template in call.args[:taken])


def extracted():
    """Every message in the source."""
    catalogue = Catalog()
    for pattern, messages_in in (("**/*.py", _in_python), ("report/templates/*.html", _in_template)):
        for path in sorted(PACKAGE.glob(pattern)):
            for templates in messages_in(path):
                place = (path.relative_to(PACKAGE).as_posix(), None)
                message = catalogue.add(templates if len(templates) > 1 else templates[0], locations=[place])
                message.flags.discard("python-format")  # "95% interval" only looks like one
    return catalogue


def update(path):
    if path.exists():
        with path.open("rb") as file:
            catalogue = pofile.read_po(file)
    else:
        catalogue = Catalog(locale=path.stem, project="bayesie", header_comment="", fuzzy=False)
    catalogue.update(extracted(), no_fuzzy_matching=True, update_creation_date=False)
    for message in catalogue:
        message.flags.clear()
    with path.open("wb") as file:
        pofile.write_po(file, catalogue, width=120, ignore_obsolete=True)


if __name__ == "__main__":
    for path in [LOCALES / f"{code}.po" for code in sys.argv[1:]] or LOCALES.glob("*.po"):
        update(path)
