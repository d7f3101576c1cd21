"""An expression's value in each row. A blank stays blank, unless the answer is the same whatever it hides."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bayesie.data import columns
from bayesie.data.covariates import blank
from bayesie.data.syntax import parse
from bayesie.effect.arrays import Bools, Floats
from bayesie.errors import InputError, suggestion


class Function(NamedTuple):
    apply: Callable[..., Any]
    fewest: int = 1  # arguments
    most: int = 1


def _fill(*choices: Floats) -> Floats:
    return reduce(lambda first, second: np.where(np.isnan(first), second, first), choices)


def _choose(condition: Floats, if_true: Floats, if_false: Floats) -> Floats:
    return np.where(np.isnan(condition), np.nan, np.where(condition != 0, if_true, if_false))


MANY = 100
FUNCTIONS = {
    "fill": Function(_fill, 2, MANY),
    "cond": Function(_choose, 3, 3),
    "missing": Function(np.isnan),
    "mi": Function(np.isnan),
    "blank": Function(lambda: np.nan, 0, 0),
    "min": Function(lambda *values: reduce(np.minimum, values), 2, MANY),
    "max": Function(lambda *values: reduce(np.maximum, values), 2, MANY),
    "log": Function(np.log),
    "ln": Function(np.log),
    "log10": Function(np.log10),
    "exp": Function(np.exp),
    "sqrt": Function(np.sqrt),
    "asinh": Function(np.arcsinh),
    "abs": Function(np.abs),
    "round": Function(lambda values: np.floor(values + 0.5)),
    "floor": Function(np.floor),
    "ceil": Function(np.ceil),
    "int": Function(np.trunc),
    "mod": Function(np.mod, 2, 2),
    "inlist": Function(lambda values, *options: (values == np.array(options)).any(axis=0), 2, MANY),
    "inrange": Function(lambda values, low, high: (low <= values) & (values <= high), 3, 3),
}
_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
    ast.Not: np.logical_not,
    ast.Invert: np.logical_not,
    ast.Eq: np.equal,
    ast.NotEq: np.not_equal,
    ast.Lt: np.less,
    ast.LtE: np.less_equal,
    ast.Gt: np.greater,
    ast.GtE: np.greater_equal,
}


class Expression:
    """`what` names it in errors, such as "where" or "The variable age"."""

    def __init__(self, text: str, what: str) -> None:
        self.place = f'{what} = "{str(text)[:200]}"'
        with self._placed():
            self.tree, self.names = parse(text)
            calls = [node for node in ast.walk(self.tree) if isinstance(node, ast.Call)]
            functions = [self._function(call) for call in calls]
        self.columns = list(dict.fromkeys(name for stand_in, name in self.names.items() if stand_in not in functions))

    @contextmanager
    def _placed(self) -> Iterator[None]:
        try:
            yield
        except InputError as error:
            raise InputError(f"{self.place}: {error}") from None

    def _function(self, call: ast.Call) -> str:
        assert isinstance(call.func, ast.Name)
        name = self.names[call.func.id]
        function = FUNCTIONS.get(name.casefold())
        if function is None:
            raise InputError(f"There is no function '{name}'. {suggestion(name, FUNCTIONS)}")
        if not function.fewest <= len(call.args) <= function.most:
            needed = f"{function.fewest} or more" if function.most == MANY else function.most
            raise InputError(f"{name} is given {len(call.args)} values, and takes {needed}.")
        return call.func.id

    def values(self, data: pd.DataFrame) -> Floats:
        """True is 1 and false is 0."""
        with self._placed(), np.errstate(all="ignore"):
            return _Evaluator(data, self.names).value(self.tree, np.ones(len(data), dtype=bool))


class _Evaluator:
    """Each step is told the rows in which it is `needed`. Only there must it have an answer."""

    def __init__(self, data: pd.DataFrame, names: dict[str, str]) -> None:
        self.data = data
        self.names = names

    def value(self, node: ast.expr, needed: Bools) -> Floats:
        match node:
            case ast.Constant(value=float() | int() as number):
                return np.full(len(self.data), float(number))
            case ast.Name(id=name):
                return columns.numbers(self.data, self.names[name])
            case ast.UnaryOp(op=operator, operand=operand):
                return self._applied(_OPERATORS[type(operator)], [self.value(operand, needed)], needed)
            case ast.BinOp(left=left, op=operator, right=right):
                operands = [self.value(left, needed), self.value(right, needed)]
                return self._applied(_OPERATORS[type(operator)], operands, needed)
            case ast.BoolOp(op=operator, values=operands):
                return self._logic(operands, isinstance(operator, ast.Or), needed)
            case ast.Compare(left=left, ops=[operator], comparators=[right]):
                return self._comparison(left, operator, right, needed)
            case ast.Compare(left=left, ops=operators, comparators=rights):
                if not all(isinstance(operator, ast.Lt | ast.LtE | ast.Gt | ast.GtE) for operator in operators):
                    raise InputError("Two comparisons follow each other. Put brackets around the one that comes first.")
                links = zip([left, *rights], operators, rights, strict=False)
                return self._logic([ast.Compare(a, [operator], [b]) for a, operator, b in links], False, needed)
            case ast.IfExp(test=condition, body=if_true, orelse=if_false):
                return self._call("cond", [condition, if_true, if_false], needed)
            case ast.Call(func=ast.Name(id=name), args=arguments):
                return self._call(self.names[name].casefold(), arguments, needed)
        raise InputError(
            'Text can only be compared with a column, as in sex == "girl", and a list can only follow `in`. Write '
            "numbers with a decimal point, and no thousands separator."
        )

    def _applied(self, apply: Callable[..., Any], operands: list[Floats], needed: Bools) -> Floats:
        blanks = np.isnan(operands).any(axis=0)
        result = np.where(blanks, np.nan, apply(*operands))
        if (impossible := needed & ~blanks & ~np.isfinite(result)).any():
            raise InputError(
                f"{columns.place(self.data, int(impossible.argmax()))} has no answer ({impossible.sum():,} such rows), "
                "as with the log of zero or a division by zero. Say what those rows get, as in "
                "cond(x > 0, log(x), blank())."
            )
        return result

    def _logic(self, operands: list[ast.expr], decisive: bool, needed: Bools) -> Floats:
        """One true value settles an `or`, and one false value an `and`."""
        settled = np.zeros(len(self.data), dtype=bool)
        unknown = np.zeros(len(self.data), dtype=bool)
        for operand in operands:
            values = self.value(operand, needed & ~settled)
            unknown |= np.isnan(values)
            settled |= ~np.isnan(values) & ((values != 0) == decisive)
        return np.where(settled, decisive, np.where(unknown, np.nan, not decisive))

    def _comparison(self, left: ast.expr, operator: ast.cmpop, right: ast.expr, needed: Bools) -> Floats:
        match left, operator, right:
            case _, ast.In() | ast.NotIn(), ast.List(elts=options) | ast.Tuple(elts=options):
                matches = self._logic([ast.Compare(left, [ast.Eq()], [option]) for option in options], True, needed)
                return matches if isinstance(operator, ast.In) else 1 - matches
            case _, ast.In() | ast.NotIn(), _:
                raise InputError("`in` needs a list, as in region in [1, 2].")
            case ast.Constant(value=str()), ast.Eq() | ast.NotEq(), ast.Name():
                return self._comparison(right, operator, left, needed)
            case ast.Name(id=name), ast.Eq() | ast.NotEq(), ast.Constant(value=str() as text):
                column = self.names[name]
                if not text.strip():
                    raise InputError(f"To test for a blank, write missing({column}).")
                categories = columns.categories(self.data, column)
                codes = np.where(categories.codes < 0, np.nan, categories.codes)
                operands = [codes, np.full(len(codes), float(columns.code_of(self.data, column, categories, text)))]
            case _:
                operands = [self.value(left, needed), self.value(right, needed)]
        return self._applied(_OPERATORS[type(operator)], operands, needed)

    def _call(self, name: str, arguments: list[ast.expr], needed: Bools) -> Floats:
        function = FUNCTIONS[name]
        match name, arguments:
            case "missing" | "mi", [ast.Name(id=column)]:
                return blank(self.data, self.names[column]) * 1.0
            case "cond", [condition, if_true, if_false]:
                test = self.value(condition, needed)
                when_true = self.value(if_true, needed & (np.abs(test) > 0))
                return _choose(test, when_true, self.value(if_false, needed & (test == 0)))
            case "fill", _:
                filled = np.full(len(self.data), np.nan)
                for argument in arguments:
                    filled = _fill(filled, self.value(argument, needed & np.isnan(filled)))
                return filled
        operands = [self.value(argument, needed) for argument in arguments]
        if name in ("missing", "mi", "blank"):
            return np.full(len(self.data), function.apply(*operands), dtype=float)
        return self._applied(function.apply, operands, needed)
