"""[variables] and `where`: what an expression gives, and all that it may not do."""

import numpy as np
import pandas as pd
import pytest
from simulated import trial

import bayesie as bi

NAN = np.nan
DATA = pd.DataFrame(
    {
        "age": [10, 20, NAN, 40],
        "older": [11, 21, 31, NAN],
        "sex": ["girl", "Boy", "Girl ", None],
        "yield": [0, 1, 2, 4],
        "farm size": [1, 2, 3, 4],
    }
)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("fill(age, older - 1)", [10, 20, 30, 40]),
        ("AGE >= 18", [0, 1, NAN, 1]),
        ("age != 20", [1, 0, NAN, 1]),
        ("not age > 18", [1, 0, NAN, 0]),
        ("15 <= age < 40", [0, 1, NAN, 0]),
        ("age >= 18 & yield == 1", [0, 1, 0, 0]),
        ("age >= 18 | yield == 2", [0, 1, 1, 1]),
        ("age > 18 and older > 18", [0, 1, NAN, NAN]),
        ("!missing(age) & !missing(sex)", [1, 1, 0, 0]),
        ('sex == "girl"', [1, 0, 1, NAN]),
        ("yield in [1, 4]", [0, 1, 0, 1]),
        ("sex not in ('boy',)", [1, 0, 1, NAN]),
        ("2 * yield ^ 2 - `farm size`", [-1, 0, 5, 28]),
        ("inlist(age, 10, 40) | inrange(mod(yield, 3), 2, 2)", [1, 0, 1, 1]),
        ("age ** 0", [1, 1, NAN, 1]),
        ("cond(yield > 0, log(yield), blank())", [NAN, 0, np.log(2), np.log(4)]),
        ("1 / yield if yield else 0", [0, 1, 0.5, 0.25]),
        ("yield > 0 and 1 / yield < 1", [0, 0, 1, 1]),
        ("max(age, 15)", [15, 20, NAN, 40]),
        ("round(yield / 2)", [0, 1, 1, 2]),
    ],
)
def test_values(text, expected):
    np.testing.assert_allclose(bi.derive(DATA, {"new": text}).new, expected)


def test_variables_build_on_earlier_ones_and_leave_the_data_alone():
    derived = bi.derive(DATA, {"a": "yield + 1", "b": "a * 2"})
    assert derived.b.tolist() == [2, 4, 6, 10]
    assert "a" not in DATA


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("agee + 1", "no column 'agee'.*'age'"),
        ("logg(age)", "no function 'logg'.*'log'"),
        ("log(age, 2)", "given 2 values"),
        ("log(yield)", "Row 0 has no answer"),
        ("1 / yield > 2", "Row 0 has no answer"),
        ("9 ** 9 ** 9 ** 9", "no answer"),
        ("age = 3", "write =="),
        ("age > 1 == yield", "brackets"),
        ("age < .", "missing"),
        ("age > 1,000", "thousands separator"),
        ('sex == "gril"', "No row has"),
        ("sex > 1", "should be a number"),
        ("farm size", "backticks"),
        ("", "Write an expression"),
        ("age" + " + 1" * 200, "limit"),
        ("(" * 900 + "1" + ")" * 900, "cannot be read"),
        ("1" * 3000, "limit"),
        ("age.__class__", "no meaning"),
        ("__import__('os')", "no function"),
        ("open('file', 'w')", "no function"),
        ("age[0]", "only columns"),
        ("(lambda: 1)()", "no meaning"),
        ("log(age)(1)", "only columns"),
        ("[x for x in age]", "cannot be read"),
        ("max(*age, 1)", "only columns"),
        ("f'{age}'", "cannot be read"),
        ("'a' * 999999999", "Text can only"),
    ],
)
def test_refusals_name_the_variable(text, message):
    with pytest.raises(bi.InputError, match=f"(?s)The variable new = .*{message}"):
        bi.derive(DATA, {"new": text})


def test_a_column_is_never_replaced():
    with pytest.raises(bi.InputError, match="already a column"):
        bi.derive(DATA, {"Age": "1"})


def test_no_text_gives_anything_but_numbers_or_a_refusal():
    pieces = [
        "age",
        "sex",
        "yield",
        "(",
        ")",
        "[",
        "]",
        ",",
        "+",
        "-",
        "*",
        "/",
        "^",
        "<",
        "==",
        "&",
        "|",
        "!",
        "not",
        "in",
        "if",
        "else",
        "and",
        "0",
        "2.5",
        "'girl'",
        "log",
        "fill",
        "cond",
        "missing",
    ]
    rng = np.random.default_rng(0)
    answered = 0
    for _ in range(4000):
        try:
            values = bi.derive(DATA, {"new": " ".join(rng.choice(pieces, rng.integers(1, 7)))}).new
        except bi.InputError:
            continue
        answered += 1
        assert not np.isinf(values).any()
    assert answered > 100


def test_where_is_the_same_as_leaving_the_rows_out():
    data = trial(400).assign(z=lambda frame: frame.x.mask(frame.index < 7))
    narrowed = bi.itt(data, "y", "d", strata="s", where="z > -0.5")
    assert narrowed.summary() == bi.itt(data[data.z > -0.5], "y", "d", strata="s").summary()
    assert "7 with “z > -0.5” unknown" in narrowed.check("rows").message


def test_rows_outside_where_are_not_attrition():
    data = trial(400).assign(y=lambda frame: frame.y.mask((frame.x < 0) & (frame.d == 1)))
    assert bi.itt(data, "y", "d", where="x >= 0").check("attrition").values == {"control": 0, "treated": 0}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"where": "x > 99"}, "keeps nobody"),
        ({"where": "x + 1"}, "not true or false"),
        ({"where": "y > 0"}, "`where` uses 'y', which is measured after treatment"),
        ({"where": "big == 1"}, "'big', and so 'y', which is measured after"),
        ({"where": "d == 0 | x > 0"}, "uses the treatment"),
        ({"covariates": "y"}, "measured after treatment"),
        ({"covariates": "big"}, "measured after treatment"),
        ({"interactions": "big"}, "measured after treatment"),
        ({"outcome": "twice", "where": "y > 0"}, "measured after treatment"),
    ],
)
def test_what_a_trial_refuses(arguments, message):
    data = bi.derive(trial(), {"twice": "2 * y", "big": "twice > 0"})
    with pytest.raises(bi.InputError, match=message):
        bi.itt(data, **{"outcome": "y", "treatment": "d", **arguments})


def test_a_gain_score_may_be_adjusted_for_its_baseline():
    data = bi.derive(trial(), {"gain": "y - x"})
    gain = bi.itt(data, "gain", "d", covariates="x")
    assert gain.estimate == pytest.approx(bi.itt(data, "y", "d", covariates="x").estimate)
