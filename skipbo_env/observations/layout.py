"""Describes a flat observation field by field, so that its space and docs have one source."""

import math
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple


class Field(NamedTuple):
    name: str
    size: int
    high: int
    meaning: str


class Numbering:
    """Gives each group of features or columns the next free numbers."""

    def __init__(self, first: int) -> None:
        self.count = first

    def __call__(self, *shape: int) -> int:
        first, self.count = self.count, self.count + math.prod(shape)
        return first


def offsets(fields: Sequence[Field]) -> list[int]:
    """Where each field starts, and last the total size."""
    return list(accumulate((field.size for field in fields), initial=0))


def highs(fields: Sequence[Field]) -> list[int]:
    return [field.high for field in fields for _ in range(field.size)]
