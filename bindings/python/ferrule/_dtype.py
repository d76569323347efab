"""The type of an array's elements."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Dtype(str):
    """A dtype's name, which also equals NumPy's dtype and scalar type of that name."""

    __slots__ = ()
    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        numpy = sys.modules.get("numpy")
        if numpy is None or not isinstance(other, numpy.dtype | type):
            return str.__eq__(self, other)
        # NumPy takes any other class for the dtype `object`.
        if isinstance(other, type) and not issubclass(other, numpy.generic | int | float | complex):
            return self == "string" and other in (str, object)
        try:
            return bool(self._numpy() == other)
        except TypeError:
            return False

    def __ne__(self, other: object) -> bool:
        equal = self.__eq__(other)
        return equal if equal is NotImplemented else not equal

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (self.name,)

    @property
    def name(self) -> str:
        """The name, as a plain string."""
        return str(self)

    @property
    def kind(self) -> str:
        """NumPy's letter for its kind, such as `"f"`."""
        return str(self._numpy().kind)

    @property
    def itemsize(self) -> int:
        """The size of an element in NumPy, in bytes."""
        return int(self._numpy().itemsize)

    def _numpy(self) -> Any:
        import numpy

        return numpy.dtype(object if self == "string" else self.name)
