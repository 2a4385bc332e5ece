import io
import json

import pyarrow.parquet
from hypothesis import given
from hypothesis import strategies as st

from voxtally.formats import parquet

SCALARS = st.none() | st.booleans() | st.integers(-(2**70), 2**70) | st.floats(allow_nan=False) | st.text(max_size=3)


def written(records, monkeypatch, types=None):
    monkeypatch.setattr(parquet, "_BATCH_ROWS", 2)
    monkeypatch.setattr(parquet, "_GROUP_ROWS", 4)
    parquet.write_records(records, ["a"], file := io.TextIOWrapper(io.BytesIO()), types or {})
    return pyarrow.parquet.ParquetFile(pyarrow.py_buffer(file.buffer.getvalue()))


@given(values=st.lists(SCALARS | st.lists(st.integers(0, 9), max_size=2) | st.just({}), max_size=7))
def test_no_value_is_lost_whatever_the_types(values, monkeypatch):
    found = written([{"a": value} for value in values], monkeypatch).read()["a"].to_pylist()
    assert len(found) == len(values)
    assert all(back == value or json.loads(back) == value for back, value in zip(found, values, strict=True))


def test_a_type_is_that_of_the_whole_column_and_rows_go_in_groups(monkeypatch):
    records = [{"a": None}, {}, {"a": 1}, {"a": 2}, {"a": 0.5, "late": "caf\udce9"}]
    file = written(records, monkeypatch)
    assert (file.num_row_groups, [str(one) for one in file.schema_arrow.types]) == (2, ["double", "string"])
    assert file.read().to_pydict() == {"a": [None, None, 1, 2, 0.5], "late": [None] * 4 + ["caf\\udce9"]}
    assert str(written([{}], monkeypatch, {"a": float}).schema_arrow.types[0]) == "double"
