"""Other libraries' tables and columns as pandas', and cells that hold a whole vector."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from rkrl_lab._types import Array

# The start of [0.5 1.5], array([0.5, 1.5]) or (0.5, 1.5), but not of an accountant's (0.5).
PRINTED_VECTOR = re.compile(r"\s*(\w+\()?(\[|\(.*[,; ])")
WRAPPING = re.compile(r",\s*dtype=[\w.]+|\b[a-zA-Z][\w.]*\(|[][()]")


def as_frame(table: object) -> pd.DataFrame | None:
    """Anything with named columns as a DataFrame, and anything else as None."""
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "get_columns"):  # polars, whose to_pandas would need pyarrow
        return pd.DataFrame({column.name: as_series(column) for column in table.get_columns()})
    if hasattr(table, "column_names") and hasattr(table, "to_pandas"):  # pyarrow
        return table.to_pandas()
    if isinstance(table, np.ndarray | np.void) and table.dtype.names:
        table = {name: table[name] for name in table.dtype.names}
    elif isinstance(table, tuple) and hasattr(table, "_asdict"):
        table = table._asdict()
    if isinstance(table, Mapping):
        columns = {name: as_series(v if np.ndim(v) else [v]) for name, v in table.items()}
        if len(set(map(len, columns.values()))) > 1:
            lengths = {name: len(column) for name, column in columns.items()}
            raise ValueError(f"The columns must have equal lengths, but they have {lengths}.")
        return pd.DataFrame({name: column.array for name, column in columns.items()})
    if isinstance(table, list) and table and _is_record(table[0]):
        return pd.DataFrame(table)
    return None


def _is_record(row: object) -> bool:
    return isinstance(row, Mapping) or hasattr(row, "_fields")


def as_series(values: object) -> pd.Series:
    """Any column as a Series, with its categories in their order if it has any."""
    if isinstance(getattr(values, "dtype", None), pd.ArrowDtype):
        index = getattr(values, "index", None)
        column = pd.array(values).__arrow_array__().to_pandas()
        return column.set_axis(index) if isinstance(index, pd.Index) else column
    if isinstance(values, pd.Series | pd.Categorical):
        return pd.Series(values)
    if hasattr(values, "to_pylist") and hasattr(values, "to_pandas"):  # pyarrow
        return values.to_pandas()
    dtype = getattr(values, "dtype", None)
    array = np.asarray(_unmasked(values), dtype=object if dtype is None else None)
    if dtype is not None and type(dtype).__name__ == "Enum":  # polars
        return pd.Series(pd.Categorical(array, list(dtype.categories)))
    if array.ndim > 1 and array.size == len(array):
        array = array.ravel()
    return pd.Series(list(array) if array.ndim > 1 else array).infer_objects()


def as_array(name: str, values: object) -> Array:
    """Rows of cells, unchecked. A row of several axes is flattened, and a vector is split."""
    try:
        table = np.asarray(_unmasked(values))
    except ValueError:  # rows of several lengths, or None in place of one
        table = np.fromiter(values, dtype=object)  # type: ignore[call-overload]
    if table.dtype.kind == "U" and table is not values:
        table = np.array(values, dtype=object)  # or a NaN among names would be the word "nan"
    if table.ndim and table.size == len(table) and holds_vectors(table.ravel()):
        return split_vectors(name, pd.Series(table.ravel())).to_numpy()
    return table.reshape(len(table), -1) if table.ndim > 2 and table.size else table


def _unmasked(values: object) -> object:
    """A masked cell is an empty one."""
    if isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values):
        return np.where(values.mask, np.array(None), values.data)
    return values


def holds_vectors(cells: pd.Series | Array) -> bool:
    """Whether the first cell that is not empty holds a vector, or the text of one."""
    if cells.dtype.kind not in "OU":
        return False
    for cell in cells:
        if isinstance(cell, str):
            if cell.strip():
                return bool(PRINTED_VECTOR.match(cell))
        elif np.ndim(cell) or not pd.isna(cell):
            return np.ndim(cell) > 0
    return False


def split_vectors(name: str, column: pd.Series) -> pd.DataFrame:
    """A column for each entry of the cells' vectors. An empty cell gives an empty row."""
    rows = [entries(cell) for cell in column]
    width = next((len(row) for row in rows if row), 1)
    for label, row in zip(column.index, rows, strict=True):
        if len(row) not in (0, width):
            raise ValueError(
                f"{name}, row {label}, has {len(row)} entries, but earlier rows have {width}."
            )
    return pd.DataFrame([row or [None] * width for row in rows], column.index)


def entries(cell: object) -> list[object]:
    if not isinstance(cell, str):
        return [] if pd.isna(cell) is True else np.asarray(cell).ravel().tolist()
    if cell.strip().lower() in ("na", "nan", "none", "null"):
        return []
    text = WRAPPING.sub(" ", cell).strip().rstrip(",")
    return list(text.split(";" if ";" in text else "," if "," in text else None))
