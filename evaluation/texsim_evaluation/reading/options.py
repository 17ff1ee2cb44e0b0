"""What a file does not show about itself."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from texsim_evaluation.answers import Form, Values
from texsim_evaluation.errors import JudgementError, some_of
from texsim_evaluation.matching import loosely


@dataclass(frozen=True)
class Options:
    """Where one is needed and missing, the error's `field` names it."""

    form: Form | None = None
    values: Values | None = None  # whether the numbers are similarities or distances
    part: str | None = None  # the sheet, variable or JSON member
    ids: Sequence[str] | None = None  # of a bare matrix's rows, or of numbered textures
    first_number: int | None = None  # which number means the first of `ids`: 0 or 1
    columns: Mapping[str, str | int] = field(default_factory=dict)  # role: heading, or place from 1
    attributes: Sequence[str | int] = ()  # the columns of rated attributes to use

    def listed_ids(self, written: Sequence[str]) -> tuple[str, ...]:
        """For textures that a file gives by number, their entries in `ids`."""
        if self.first_number not in (None, 0, 1):
            raise JudgementError("textures are numbered from 0 or from 1")
        if self.first_number is not None and not self.ids:
            raise JudgementError("a first number needs the list of ids that it counts in", "ids")
        names = [name for name in written if not loosely(name).isdecimal()]
        if not self.ids or len(names) == len(written):
            return tuple(written)
        if names:
            raise JudgementError(f"{some_of(names)} is not a number in the list of ids")
        numbers = [int(loosely(name)) for name in written]
        least, most, count = min(numbers), max(numbers), len(self.ids)
        firsts = (0, 1) if self.first_number is None else (self.first_number,)
        fitting = [first for first in firsts if first <= least and most < first + count]
        if not fitting:
            raise JudgementError(
                f"the textures are numbered {least} to {most}, which does not fit a list of "
                f"{count:,} ids counted from {' or '.join(map(str, firsts))}"
            )
        if len(fitting) > 1:
            message = "the first of the ids could be number 0 or number 1; choose which"
            raise JudgementError(message, "first_number", ["0", "1"])
        return tuple(self.ids[number - fitting[0]] for number in numbers)
