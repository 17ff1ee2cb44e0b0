"""The forms in which the rankers' statistics are passed around."""

from collections.abc import Iterator
from typing import Any

from numpy.typing import NDArray

from texsim_numerics.vectors import Floats

Named = Iterator[tuple[str, NDArray[Any]]]  # as they are measured; a name may repeat
Groups = dict[str, Floats]
