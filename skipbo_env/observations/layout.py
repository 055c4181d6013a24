"""Describes a flat observation field by field, so that its space and docs have one source."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple


class Field(NamedTuple):
    name: str
    size: int
    high: int
    meaning: str


def offsets(fields: Sequence[Field]) -> list[int]:
    """Where each field starts, and last the total size."""
    return list(accumulate((field.size for field in fields), initial=0))


def highs(fields: Sequence[Field]) -> list[int]:
    return [field.high for field in fields for _ in range(field.size)]
