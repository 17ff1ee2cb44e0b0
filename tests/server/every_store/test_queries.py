"""Filters, facets and shaped searches, against a brute-force model."""

import random
from collections import Counter
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.server.every_store import naive_queries as naive
from texsim.v1.textures import Condition, Operator
from texsim_client import (
    FailedPrecondition,
    InvalidArgument,
    Item,
    Not,
    Range,
    SuppliedFeature,
    TextureUpdate,
)
from texsim_server.library.changing import delete_matching
from texsim_server.library.matching import Matching

IDS = [f"{folder}/{number:02}" for folder in ("Oak", "oak", "tile") for number in range(20)]
WORDS = ["a", "b", "a|b", "", "long" * 200]
VALUES = [*WORDS, *naive.NUMBERS]
KEYS = st.sampled_from(["word", "price", "tags", "absent"])
COMPARISONS = [Operator.BELOW, Operator.AT_MOST, Operator.ABOVE, Operator.AT_LEAST]
POOL = 12


def some(values, most=3):
    return st.lists(st.sampled_from(list(values)), min_size=1, max_size=most, unique=True)


def conditions(keys, values, operators):
    return st.builds(Condition, keys, values, st.booleans(), st.sampled_from(operators))


WHERE = st.lists(
    conditions(KEYS, some(VALUES), [Operator.EQUALS])
    | conditions(KEYS, st.just([]), [Operator.PRESENT])
    | conditions(KEYS, some(naive.NUMBERS, 1), COMPARISONS)
    | conditions(
        st.just(""),
        some(["oak", "O", "/1", "tile/0"]),
        [Operator.ID_STARTS_WITH, Operator.ID_CONTAINS],
    ),
    max_size=2,
)


class Shop:
    """A collection and its model, which change together. Only the first ten never lack `v`."""

    def __init__(self, client):
        self.client, self.random = client, random.Random(0)
        self.metadata, self.vectors = {}, {"u": {}, "v": {}}
        client.create_collection(supplied=[SuppliedFeature(name, "euclidean", 2) for name in "uv"])
        self.put(IDS)

    def made_up(self):
        pick = self.random
        entries = {
            "word": pick.choice(WORDS),
            "price": pick.choice(VALUES),
            "tags": pick.choices(VALUES, k=pick.randrange(4)),
        }
        return {key: value for key, value in entries.items() if pick.random() < 0.8}

    def put(self, ids):
        items = []
        for id in ids:
            names = "uv" if id in IDS[:10] or self.random.random() < 0.8 else "u"
            for name in names:
                self.vectors[name][id] = [self.random.randrange(1024) / 1024 for _ in range(2)]
            self.metadata[id] = self.made_up()
            items.append(Item(id, None, self.metadata[id], {n: self.vectors[n][id] for n in names}))
        self.client.ingest(items)

    def change(self):
        retagged, replaced, deleted = self.random.sample(IDS[10:], 3)
        self.put([replaced])
        if retagged in self.metadata:
            self.metadata[retagged] = self.made_up()
            self.client.set_metadata(retagged, self.metadata[retagged])
        self.client.delete_textures([deleted])
        for held in (self.metadata, *self.vectors.values()):
            held.pop(deleted, None)


@pytest.fixture
def shop(client, monkeypatch):
    monkeypatch.setattr("texsim_server.collections.searching.shaping.VARIED_HITS", POOL)
    monkeypatch.setattr("texsim_server.collections.searching.shaping.DEEPEST", 16)
    return Shop(client)


def test_every_combination_of_options_gives_the_models_page(shop, other):
    turns = count()

    @settings(max_examples=250)
    @given(
        where=WHERE,
        weights=st.sampled_from([{"u": 1}, {"v": 1}, {"u": 3, "v": 1}]),
        examples=st.tuples(some(IDS[:5]), st.just([]) | some(IDS[5:10], 2)),
        page=st.tuples(st.sampled_from([0, 0, 1, 5, 11]), st.sampled_from([1, 3, 10, 100])),
        max_distance=st.sampled_from([None, None, 0.31, 0.77]),
        group_by=st.just("") | KEYS,
        diversity=st.sampled_from([0, 0, 0.3, 1]),
    )
    def check(where, weights, examples, page, max_distance, group_by, diversity):
        if next(turns) % 8 == 0:
            shop.change()
        (like, unlike), (offset, n) = examples, page
        distance = naive.distance_by(weights, shop.vectors)
        admitted = naive.matching(shop.metadata, where)
        held = [id for id in admitted if any(id in shop.vectors[name] for name in weights)]
        ranked = naive.ranking(held, distance, like, unlike)
        ranked = [hit for hit in ranked if max_distance is None or hit[0] <= max_distance]
        ranked = naive.one_a_group(ranked, shop.metadata, group_by)
        if diversity:
            ranked = naive.varied(ranked, distance, diversity, POOL)
        expected = ranked[offset : offset + n]

        shaping = {"max_distance": max_distance, "group_by": group_by, "diversity": diversity}
        result = other.search(
            like=like, unlike=unlike, feature=weights, where=where, offset=offset, n=n, **shaping
        )
        assert [hit.id for hit in result.hits] == [id for _, id in expected]
        assert [hit.distance for hit in result.hits] == pytest.approx(
            [d for d, _ in expected], 1e-4
        )
        assert all(hit.metadata == shop.metadata[hit.id] for hit in result.hits)
        keys = [*(condition.key for condition in where), group_by]
        assert result.exact
        assert result.unknown_keys == naive.unknown(shop.metadata, keys)

    check()


def test_counts_lists_keys_and_values_are_the_models(shop, other, monkeypatch):
    monkeypatch.setattr("texsim_server.serving.limits.MAX_BATCH", 7)  # the size of a page

    @given(WHERE, KEYS)
    def check(where, key):
        shop.change()
        ids = naive.matching(shop.metadata, where)
        assert other.count_textures(where).count == len(ids)
        assert [texture.id for texture in other.list_textures(where)] == ids
        assert other.update_matching(where, {"new": "x"}, dry_run=True, force=True).ids == ids

        lists = [set(naive.values_of(shop.metadata[id], key)) for id in ids]
        counts = Counter(value for values in lists for value in values)
        listed = list(other.list_values(key, where))
        assert sorted((v.value, v.count) for v in listed) == sorted(counts.items())
        assert [v.count for v in listed] == sorted(counts.values(), reverse=True)

        numbers = [naive.NUMBERS[value] for value in counts if value in naive.NUMBERS]
        numeric = sum(not values.isdisjoint(naive.NUMBERS) for values in lists)
        span = min(numbers, default=None), max(numbers, default=None)
        expected = [(key, sum(map(bool, lists)), len(counts), numeric, *span)] if counts else []
        summaries = other.list_keys(where).keys
        assert [tuple(vars(each).values()) for each in summaries if each.key == key] == expected

    check()


@pytest.fixture
def planks(client):
    client.create_collection(supplied=[SuppliedFeature("u", "euclidean", 1)])
    kinds = ["wood", "wood", "tile", "cork"]
    client.ingest(
        Item(f"t{n}", None, {"kind": kind, "price": f"{n}0,50"}, {"u": [n // 2]})
        for n, kind in enumerate(kinds)
    )
    return client


def ids_in(client, where=None):
    return [texture.id for texture in client.list_textures(where)]


def test_changes_by_filter_reach_what_matches_and_nothing_else(planks, other):
    changes = planks.update_matching("kind=wood", {"tags": ["a", "b"]}, remove="price")
    assert (changes.changed, changes.ids) == (2, ["t0", "t1"])
    assert other.get_texture("t1").metadata == {"kind": "wood", "tags": ["a", "b"]}
    assert planks.update_matching("tags=b", {"kind": "wood"}).unchanged == 2
    planks.update_matching({"price": Range(30, 31)}, {"sold": "yes"}, replace=True)
    assert other.get_texture("t3").metadata == {"sold": "yes"}
    assert planks.delete_matching("has:tags", dry_run=True).ids == ["t0", "t1"]
    assert planks.delete_matching(["has:tags", "id*=T1"]).changed == 1
    assert ids_in(other) == ["t0", "t2", "t3"]


@pytest.mark.parametrize(
    "where",
    [
        None,
        [],
        {},
        "",
        "kind",
        "id^=",
        "price<=",
        "price=<20",
        {"kind": Not([])},
        {"price": Range()},
        "knid!=wood",
        "kind!=wod",
        "kind!=wod|tile",
        "!has:prize",
        "!id^=x",
        "has:kind",
        "price>0",
    ],
)
def test_an_empty_or_mistyped_filter_deletes_nothing(planks, where):
    with pytest.raises((InvalidArgument, FailedPrecondition)):
        planks.delete_matching(where)
    assert len(ids_in(planks)) == 4


@pytest.mark.parametrize("where", ["kind!=wood", "price!=10,50", "price>11.000"])
def test_a_filter_that_may_reach_more_than_was_meant_must_be_forced(planks, where):
    planks.merge_metadata("t3", {"kind": "Wood", "price": "10.5"})
    with pytest.raises(FailedPrecondition, match=r"spelled otherwise|read as a decimal"):
        planks.delete_matching(where)
    assert len(ids_in(planks)) == 4
    assert "t2" in planks.delete_matching(where, force=True).ids


def test_force_accepts_a_doubtful_filter_but_deletes_nothing_without_one(planks):
    with pytest.raises(InvalidArgument):
        planks.delete_matching([], force=True)
    changes = planks.delete_matching("knid=wood")
    assert (changes.changed, changes.unknown_keys) == (0, ["knid"])
    assert planks.delete_matching("has:kind", force=True).changed == 4


def test_a_texture_that_stops_matching_meanwhile_is_spared(servers, planks, name):
    matching = Matching(servers[1].service.collections.get(name), [Condition("kind", ["wood"])])
    planks.update_textures([TextureUpdate("t1", {"kind": "tile"})])
    assert delete_matching(matching, dry_run=False, force=False).ids == ["t0"]
    assert ids_in(planks) == ["t1", "t2", "t3"]


def test_ties_are_paged_and_grouped_in_order_of_id(planks):
    def page(**options):
        return [hit.id for hit in planks.search(vector=[0.5], n=1, **options).hits]

    assert [page(offset=n) for n in range(5)] == [["t0"], ["t1"], ["t2"], ["t3"], []]
    assert [page(offset=n, group_by="kind") for n in range(4)] == [["t0"], ["t2"], ["t3"], []]


@pytest.mark.parametrize(
    "options",
    [
        {"offset": -1},
        {"offset": 9_991},
        {"diversity": 1.5},
        {"diversity": float("nan")},
        {"max_distance": -1},
        {"max_distance": float("nan")},
        {"like": ["t1"] * 32},
    ],
)
def test_bad_shaping_is_refused(planks, options):
    with pytest.raises(InvalidArgument):
        planks.search(id="t0", **options)


def test_a_large_collection_finds_what_lies_between_the_examples(client, monkeypatch):
    monkeypatch.setattr("texsim_server.collections.searching.examples.SCANNED_BELOW", 100)
    monkeypatch.setattr("texsim_server.collections.searching.examples.LEAST_CANDIDATES", 40)
    client.create_collection(supplied=[SuppliedFeature("u", "euclidean", 2)])
    client.ingest(Item(f"{x},{y}", vectors={"u": [x, y]}) for x in range(30) for y in range(30))
    examples = {"like": ["0,0", "29,1", "14,28"], "n": 5}
    found, exact = client.search(**examples), client.search(**examples, exact=True)
    assert (found.hits, found.exact, exact.exact) == (exact.hits, False, True)
