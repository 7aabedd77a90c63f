"""The array type of annotations. Docstrings give each array's shape."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
