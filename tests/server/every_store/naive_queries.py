"""What a query means, by brute force over dictionaries."""

import math
from itertools import combinations
from statistics import fmean

from texsim.v1.textures import Operator

NUMBERS = {"5": 5, "007": 7, "7,5": 7.5, "12.50": 12.5, "-3": -3, "1.250,5": 1250.5, "20 €": 20}


def values_of(metadata, key):
    value = metadata.get(key, [])
    return [value] if isinstance(value, str) else value


def holds(id, metadata, condition):
    values, wanted = values_of(metadata, condition.key), condition.values
    numbers = [NUMBERS[value] for value in values if value in NUMBERS]
    tests = {
        Operator.EQUALS: lambda: set(values) & set(wanted),
        Operator.PRESENT: lambda: values,
        Operator.BELOW: lambda: [n for n in numbers if n < NUMBERS[wanted[0]]],
        Operator.AT_MOST: lambda: [n for n in numbers if n <= NUMBERS[wanted[0]]],
        Operator.ABOVE: lambda: [n for n in numbers if n > NUMBERS[wanted[0]]],
        Operator.AT_LEAST: lambda: [n for n in numbers if n >= NUMBERS[wanted[0]]],
        Operator.ID_STARTS_WITH: lambda: [start for start in wanted if id.startswith(start)],
        Operator.ID_CONTAINS: lambda: [part for part in wanted if part.lower() in id.lower()],
    }
    return bool(tests[condition.operator]()) != condition.negate


def matching(metadata_by_id, where):
    return sorted(id for id, m in metadata_by_id.items() if all(holds(id, m, c) for c in where))


def unknown(metadata_by_id, keys):
    known = {key for m in metadata_by_id.values() for key in m if values_of(m, key)}
    return [key for key in dict.fromkeys(keys) if key and key not in known]


def distance_by(weights, vectors):
    """A function of two ids. `vectors[feature]` has those of the textures that have one."""
    if len(weights) == 1:
        (held,) = (vectors[feature] for feature in weights)
        return lambda a, b: math.dist(held[a], held[b])
    typical = {
        feature: fmean(math.dist(*pair) for pair in combinations(vectors[feature].values(), 2))
        for feature in weights
    }

    def term(feature, a, b):
        held = vectors[feature]
        return math.dist(held[a], held[b]) / typical[feature] if a in held and b in held else 1

    return lambda a, b: fmean([term(f, a, b) for f in weights], list(weights.values()))


def ranking(candidates, distance, like, unlike):
    def score(id):
        mean = fmean(distance(example, id) for example in like)
        if not (unlike and mean):
            return mean
        return mean * mean / max(min(distance(example, id) for example in unlike), mean / 1000)

    return sorted((score(id), id) for id in candidates if id not in like + unlike)


def one_a_group(ranked, metadata_by_id, key):
    firsts = {}
    for hit in ranked:
        first_value = [*values_of(metadata_by_id[hit[1]], key), ""][0]
        firsts.setdefault(first_value or hit, hit)
    return list(firsts.values())


def varied(ranked, distance, diversity, pool_size):
    chosen, pool = ranked[:1], ranked[1:pool_size]

    def cost(hit):
        separation = min(distance(hit[1], id) for _, id in chosen)
        return (1 - diversity) * hit[0] - diversity * separation

    while pool:
        chosen.append(min(pool, key=cost))
        pool.remove(chosen[-1])
    return chosen + ranked[pool_size:]
