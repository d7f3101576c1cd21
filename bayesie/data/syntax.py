"""Reading an expression, as Stata or Python would write it, into a tree that holds nothing but arithmetic and logic.

The text is parsed and never compiled or run. Anything outside the list below is refused before any data are touched.
"""

import ast
import re
from typing import NamedTuple

from bayesie.errors import InputError

MAX_LENGTH = 2000
MAX_DEPTH = 100
_TOKEN = re.compile(
    r"""(?P<text>"[^"\\]*"|'[^'\\]*')
    |`(?P<quoted>[^`]+)`
    |(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)
    |(?P<name>[^\W\d]\w*)
    |(?P<operator>\*\*|//|&&|\|\||[=!~<>]=|[-+*/%^<>()\[\],&|!~≥≤≠−])
    |(?P<space>\s+)
    |(?P<other>.)""",
    re.VERBOSE,
)
_KEYWORDS = {word: word for word in ("and", "or", "not", "in", "if", "else")} | {"true": "1", "false": "0"}
_SPELLINGS = {
    "&": "and", "&&": "and", "|": "or", "||": "or", "!": "~", "~=": "!=", "^": "**", "≥": ">=", "≤": "<=", "≠": "!=",
    "−": "-",
}  # fmt: skip
_CURES = {
    "=": "To compare, write ==.",
    ".": "For a blank, write missing(column). Put a name that has a full stop between `backticks`.",
}
_ALLOWED = (
    *(ast.BinOp, ast.UnaryOp, ast.BoolOp, ast.Compare, ast.IfExp, ast.Call, ast.List, ast.Tuple),
    *(ast.Name, ast.Constant, ast.Load, ast.operator, ast.unaryop, ast.boolop, ast.cmpop),
)


class Parsed(NamedTuple):
    """Each name in the `tree` is a key of `names`, which has it as written."""

    tree: ast.expr
    names: dict[str, str]


def parse(text: str) -> Parsed:
    if not isinstance(text, str) or not text.strip():
        raise InputError('Write an expression in quotation marks, such as "age >= 18".')
    if len(text) > MAX_LENGTH:
        raise InputError(f"It is past the limit of {MAX_LENGTH:,} characters. Split it into several variables.")
    names: dict[str, str] = {}
    in_python = " ".join(_in_python(token, names) for token in _TOKEN.finditer(text) if not token["space"])
    try:
        tree = ast.parse(in_python, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(
            "It cannot be read. Check its brackets and operators, and put a name that has spaces between `backticks`."
        ) from None
    _require_plain(tree, depth=0)
    return Parsed(tree, names)


def _in_python(token: re.Match[str], names: dict[str, str]) -> str:
    """Names are replaced, so that a column may be called `class` or `yield`."""
    written = token[0]
    if token["other"]:
        raise InputError(f"The sign {written} has no meaning here. {_CURES.get(written, 'Remove it.')}")
    if token["number"]:
        return repr(min(float(written), 1e300))
    if token["name"] and written.casefold() in _KEYWORDS:
        return _KEYWORDS[written.casefold()]
    if token["name"] or token["quoted"]:
        stand_in = f"name{len(names)}"
        names[stand_in] = token["quoted"] or written
        return stand_in
    return _SPELLINGS.get(written, written)


def _require_plain(node: ast.AST, depth: int) -> None:
    if depth > MAX_DEPTH:
        raise InputError(f"It is past the limit of {MAX_DEPTH} steps. Split it into several variables.")
    if not isinstance(node, _ALLOWED) or (isinstance(node, ast.Call) and not isinstance(node.func, ast.Name)):
        raise InputError("It may hold only columns, numbers, operators and functions. Remove anything else.")
    for child in ast.iter_child_nodes(node):
        _require_plain(child, depth + 1)
