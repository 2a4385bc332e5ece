"""Refuse a column of genders that holds no value that is known, since nothing could be checked against it."""

from collections import Counter
from collections.abc import Iterable, Iterator

from voxtally.datasets.entries import Entry, Manifest
from voxtally.datasets.spellings import GENDER, answer_key
from voxtally.errors import FormatError
from voxtally.formats.tables import column_key, names_of

_MOST_UNKNOWN = 1000  # Rows, before the first with a value that is known.
_CODES = {"-1", "0", "1", "2"}


def unknown_values(manifest: Manifest, values: Counter[str]) -> FormatError:
    keys = {column_key(column): column for column in manifest.columns}
    column = next(keys[key] for key in map(column_key, names_of(manifest.layout.declared)) if key in keys)
    common = sorted(value[:40] for value, _ in values.most_common(5))
    example = ",".join(f"{value}={gender}" for value, gender in zip(common, ("female", "male"), strict=False))
    cause = (
        f"the column {column!r} holds {', '.join(map(repr, common))}, and nothing that is known to be female or male"
    )
    return FormatError(manifest.name, cause, remedy=(f"Say what the values mean, in the form {example},", "gender_map"))


def require_known(manifest: Manifest, entries: Iterable[Entry], is_needed: bool) -> Iterator[Entry]:
    """Pass the entries on. A column `label` or `class` may hold anything, unless it `is_needed` or looks like codes."""
    unknown: Counter[str] = Counter()
    entries = iter(entries)
    for entry in entries:
        yield entry
        if entry.gender in ("female", "male"):
            unknown.clear()
            break
        if entry.gender is None:
            unknown[entry.declared] += 1
            if unknown.total() >= _MOST_UNKNOWN:
                break
    is_meant = is_needed or manifest.layout.declared_column or manifest.layout.gender_map or GENDER in manifest
    if unknown and (is_meant or set(map(answer_key, unknown)) <= _CODES):
        raise unknown_values(manifest, unknown)
    yield from entries
