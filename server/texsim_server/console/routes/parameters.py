"""Query parameters -> the API's types."""

from collections import defaultdict
from collections.abc import Sequence

from pydantic import BaseModel, Field

from texsim.errors import InvalidArgument
from texsim.v1.textures import Condition, Region, SearchOptions


class SearchParameters(BaseModel):
    n: int | None = Field(None, description="Default 10; 1 to 1,000.")
    feature: list[str] = Field([], description="Default: the collection's first.")
    weight: list[float] = Field([], description="One for each feature. Default: all equal.")
    where: list[str] = Field([], description="KEY=VALUE or KEY!=VALUE. Repeat a key for 'any of'.")
    region: str = Field("", description="X,Y,WIDTH,HEIGHT, as fractions from the top left.")
    exact: bool = Field(False, description="Never use approximate candidates.")

    def options(self) -> SearchOptions:
        weights = self.weight or [1.0] * len(self.feature)
        if not len(weights) == len(self.feature) == len(set(self.feature)):
            raise InvalidArgument("name each feature once, with one weight each or with none")
        features = dict(zip(self.feature, weights, strict=True))
        return SearchOptions(features, self.n, _conditions(self.where), self.exact)

    def part(self) -> Region | None:
        if not self.region:
            return None
        try:
            x, y, width, height = map(float, self.region.split(","))
        except ValueError:
            raise InvalidArgument("a region is X,Y,WIDTH,HEIGHT, such as 0,0,0.5,0.5") from None
        return Region(x, y, width, height)


class IdSearchParameters(SearchParameters):
    id: str = Field(description="The stored texture to search with. It is left out of the hits.")


def entry(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (key and equals):
        raise InvalidArgument(f"{text[:80]!r} is not KEY=VALUE")
    return key, value


def _conditions(filters: Sequence[str]) -> list[Condition]:
    values = defaultdict(list)
    for key, value in map(entry, filters):
        values[key].append(value)
    return [Condition(key.removesuffix("!"), values[key], key.endswith("!")) for key in values]
