"""MaskablePPO asks for a list of masks at every step, and stacks them. This spares it the work."""

from operator import is_
from typing import Any

import numpy as np

from skipbo_env.kernels.state import Array


class _FirstRow(np.ndarray[Any, Any]):
    """NumPy lets an argument answer a call itself. This one knows the array that it came from."""

    whole: Array | None = None
    others: list[Array]

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function is np.stack and self.whole is not None and len(args) == 1 and not kwargs:
            rows = [self, *self.others]
            if len(args[0]) == len(rows) and all(map(is_, args[0], rows)):
                return self.whole.copy()
        return super().__array_function__(function, types, args, kwargs)


def rows_of(whole: Array) -> list[Array]:
    """`list(whole)`, which `np.stack` turns back into an array in one copy."""
    first = whole[0].view(_FirstRow)
    first.whole, first.others = whole, list(whole[1:])
    return [first, *first.others]
