"""A list whose items are made when they are asked for, so that a corpus need not fit in memory."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

Item = TypeVar("Item")


class LazyList(Sequence[Item]):
    """The list `[make(key) for key in keys]`, in which an item is made anew each time that it is read."""

    def __init__(self, make: Callable[[Any], Item], keys: Sequence[Any]) -> None:
        self._make, self._keys = make, keys

    def __len__(self) -> int:
        return len(self._keys)

    def __iter__(self) -> Any:
        return map(self._make, self._keys)

    def __getitem__(self, index: Any) -> Any:
        keys = self._keys[index]
        return LazyList(self._make, keys) if isinstance(index, slice) else self._make(keys)
