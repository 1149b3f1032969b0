"""Writes arrow.parquet with pyarrow. Run it in this folder."""

from datetime import date, datetime, time, timezone
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

columns = {
    "q": pa.array(["é", None]).dictionary_encode(),
    "big": pa.array([2**64 - 1, 0], pa.uint64()),
    "small": pa.array([-1, None], pa.int8()),
    "real": pa.array([0.1, float("nan")], pa.float32()),
    "price": pa.array([Decimal("-12.30"), Decimal("0.05")], pa.decimal128(20, 2)),
    "day": [date(1969, 12, 31), None],
    "clock": [time(8, 30), None],
    "at": [datetime(2024, 2, 29, 12, 0, 0, 5000, timezone.utc), None],
    "blob": [b"\xff\x00", b""],
    "messages": [[{"role": "user", "content": "hi"}, None], []],
    "grid": [[[1, 2], [], None], None],
    "tags": pa.array([[("a", 1)], []], pa.map_(pa.string(), pa.int32())),
    "none": [None, None],
}
pq.write_table(pa.table(columns), "arrow.parquet", compression="zstd", row_group_size=1, store_schema=False, write_statistics=False)
