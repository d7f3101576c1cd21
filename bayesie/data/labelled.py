"""A pandas column of numbers whose dtype holds their Stata or SPSS value labels.

Labels decide what some numbers mean, so they must survive a merge, a filter or a pickle, as `DataFrame.attrs`
does not. In every other way the column behaves as floats, and arithmetic on it gives plain floats.
"""

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray, ExtensionDtype, take
from pandas.api.indexers import check_array_indexer

from bayesie.data.cells import key
from bayesie.effect.arrays import Bools, Floats

COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
ARITHMETIC = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow")


class LabelledDtype(ExtensionDtype):  # type: ignore[misc]
    name = "labelled"
    type = np.float64
    kind = "f"
    na_value = np.nan
    numpy_dtype = np.dtype(float)
    itemsize = 8
    _is_numeric = True

    def __init__(self, labels: Mapping[float, str] | None = None) -> None:
        self.pairs = tuple(sorted((labels or {}).items()))

    @classmethod
    def construct_array_type(cls) -> Any:
        return Labelled

    def __eq__(self, other: object) -> bool:
        """Labels that do not contradict each other are one dtype, so that such columns can be joined and stacked."""
        return isinstance(other, LabelledDtype) and _together([self, other]) is not None

    def __hash__(self) -> int:
        return hash(self.name)

    def __str__(self) -> str:
        """What a Parquet file will say that the column holds."""
        return "float64"

    def __repr__(self) -> str:
        return f"labelled({dict(self.pairs)})"

    def _get_common_dtype(self, dtypes: Sequence[Any]) -> Any:
        if all(dtype == self for dtype in dtypes):
            return self
        return self.numpy_dtype if all(map(pd.api.types.is_numeric_dtype, dtypes)) else None


def _together(dtypes: Sequence[LabelledDtype]) -> LabelledDtype | None:
    """All their labels, unless two of them label one value differently."""
    labels: dict[float, str] = {}
    for dtype in dtypes:
        for code, label in dtype.pairs:
            if key(labels.setdefault(code, label)) != key(label):
                return None
    return LabelledDtype(labels)


class Labelled(ExtensionArray):  # type: ignore[misc]
    def __init__(self, numbers: Floats, dtype: LabelledDtype) -> None:
        self.numbers = numbers
        self._dtype = dtype

    @property
    def dtype(self) -> LabelledDtype:
        return self._dtype

    @property
    def nbytes(self) -> int:
        return self.numbers.nbytes

    @classmethod
    def _from_sequence(cls, scalars: Any, *, dtype: Any = None, copy: bool = False) -> "Labelled":
        if not isinstance(dtype, LabelledDtype):
            dtype = scalars.dtype if isinstance(scalars, Labelled) else LabelledDtype()
        return cls(pd.Series(scalars).to_numpy(dtype=float, na_value=np.nan, copy=True), dtype)

    @classmethod
    def _from_factorized(cls, values: Floats, original: "Labelled") -> "Labelled":
        return cls(values, original.dtype)

    @classmethod
    def _concat_same_type(cls, to_concat: Sequence["Labelled"]) -> "Labelled":
        dtype = _together([part.dtype for part in to_concat]) or LabelledDtype()
        return cls(np.concatenate([part.numbers for part in to_concat]), dtype)

    def _values_for_factorize(self) -> tuple[Floats, float]:
        return self.numbers, np.nan

    def __len__(self) -> int:
        return len(self.numbers)

    def __iter__(self) -> Iterator[float]:
        yield from self.numbers.tolist()

    def __getitem__(self, where: Any) -> Any:
        chosen = self.numbers[check_array_indexer(self, where)]
        return Labelled(chosen, self.dtype) if np.ndim(chosen) else chosen

    def __setitem__(self, where: Any, value: Any) -> None:
        self.numbers[check_array_indexer(self, where)] = np.nan if value is pd.NA else value

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Floats:
        return np.array(self.numbers, dtype=dtype, copy=copy)

    def __arrow_array__(self, type: Any = None) -> Any:
        import pyarrow

        return pyarrow.array(self.numbers, type=type, from_pandas=True)

    def __neg__(self) -> Floats:
        return -self.numbers

    def __abs__(self) -> Floats:
        return np.abs(self.numbers)

    def isna(self) -> Bools:
        return np.isnan(self.numbers)

    def copy(self) -> "Labelled":
        return Labelled(self.numbers.copy(), self.dtype)

    def take(self, indices: Any, *, allow_fill: bool = False, fill_value: Any = None) -> "Labelled":
        filler = np.nan if pd.isna(fill_value) else fill_value
        return Labelled(take(self.numbers, indices, allow_fill=allow_fill, fill_value=filler), self.dtype)

    def astype(self, dtype: Any, copy: bool = True) -> Any:
        if isinstance(dtype, LabelledDtype):
            return Labelled(self.numbers.copy(), _together([self.dtype, dtype]) or dtype)
        if isinstance(pd.api.types.pandas_dtype(dtype), pd.CategoricalDtype):
            return super().astype(dtype, copy)  # the categories keep the labels
        plain = pd.Series(self.numbers).astype(dtype)
        return plain.array if isinstance(plain.dtype, ExtensionDtype) else plain.to_numpy(copy=True)

    def round(self, decimals: int = 0, *args: Any, **kwargs: Any) -> "Labelled":
        return Labelled(self.numbers.round(decimals), self.dtype)

    def value_counts(self, dropna: bool = True) -> pd.Series:
        return pd.Series(self.numbers).value_counts(dropna=dropna, sort=False)

    def _reduce(self, name: str, *, skipna: bool = True, keepdims: bool = False, **options: Any) -> Any:
        result = getattr(pd.Series(self.numbers), name)(skipna=skipna, **options)
        return np.array([result]) if keepdims else result

    def _accumulate(self, name: str, *, skipna: bool = True, **options: Any) -> Floats:
        return np.asarray(getattr(pd.Series(self.numbers), name)(skipna=skipna, **options))

    def _groupby_op(self, *, how: str, **options: Any) -> Any:
        result = self._as_pandas_floats()._groupby_op(how=how, **options)
        if how in ("first", "last", "min", "max"):  # these pick one of the values
            return Labelled._from_sequence(result, dtype=self.dtype)
        if isinstance(result, ExtensionArray):
            return result.to_numpy(dtype=result.dtype.numpy_dtype, na_value=np.nan if result.isna().any() else 0)
        return result

    def _as_pandas_floats(self) -> Any:
        return pd.arrays.FloatingArray(self.numbers, self.isna())


def _on_plain_floats(name: str, reflected: bool = False) -> Callable[[Labelled, Any], Any]:
    def method(self: Labelled, other: Any) -> Any:
        if isinstance(other, pd.Series | pd.DataFrame | pd.Index):
            return NotImplemented
        operands = [pd.Series(self.numbers), other.numbers if isinstance(other, Labelled) else other]
        if reflected:
            operands.reverse()
        result = getattr(operator, name)(*operands)
        return result.array if isinstance(result.dtype, ExtensionDtype) else result.to_numpy(copy=True)

    return method


for _name in (*COMPARISONS, *ARITHMETIC):
    setattr(Labelled, f"__{_name}__", _on_plain_floats(_name))
for _name in ARITHMETIC:
    setattr(Labelled, f"__r{_name}__", _on_plain_floats(_name, reflected=True))


def with_labels(numbers: Floats, labels: Mapping[float, str]) -> Floats | Labelled:
    """The numbers with their labels, or as they are if there are none."""
    return Labelled(np.array(numbers, dtype=float), LabelledDtype(labels)) if labels else numbers


def labels_of(column: pd.Series) -> dict[float, str]:
    """A column's value labels, which it keeps when it is made a pandas category."""
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        dtype = dtype.categories.dtype
    return dict(dtype.pairs) if isinstance(dtype, LabelledDtype) else {}
