"""The table in memory, against a dictionary."""

import json

from hypothesis import given
from hypothesis import strategies as st

from texsim.v1.textures import Condition
from texsim_server.collections.following.table import DELETED, Table
from texsim_server.collections.searching.filters import matches, passing
from texsim_server.stores.protocol import Page

IDS = st.sampled_from("abcde")
VALUES = st.sampled_from(["", "x", "y", "long" * 200, "long" * 201])
METADATA = st.dictionaries(st.sampled_from("kl"), VALUES | st.lists(VALUES, max_size=3))
CONDITION = st.builds(
    Condition, st.sampled_from("klm"), st.lists(VALUES, min_size=1), st.booleans()
)


def keys_passing(table, where):
    return table.keys()[passing(table, where)[table.current]].tolist()


@given(
    steps=st.lists(st.dictionaries(IDS, st.none() | METADATA), max_size=6),
    where=st.lists(CONDITION, max_size=2),
)
def test_every_table_stays_as_it_was_made(steps, where):
    history = [(Table(), {})]
    for number, step in enumerate(steps):
        table, model = history[-1]
        keys = {id: DELETED if step[id] is None else 1000 * number + ord(id) for id in step}
        page = Page(list(keys.values()), list(step), [json.dumps(m or {}) for m in step.values()])
        model = model | {id: (keys[id], step[id]) for id in step}
        model = {id: entry for id, entry in model.items() if entry[0] != DELETED}
        passing(table, where)  # columns are parsed bit by bit
        history.append((table.changed(page), model))
    for table, model in history:
        assert len(table) == len(model)
        assert {table.id_of(key): key for key in table.keys().tolist()} == {
            i: model[i][0] for i in model
        }
        assert [table.key_of(id) for id in "abcde"] == [model.get(i, [None])[0] for i in "abcde"]
        expected = [key for key, metadata in model.values() if matches("", metadata, where)]
        assert sorted(keys_passing(table, where)) == sorted(expected)


def test_old_versions_are_let_go_and_long_values_are_not_held():
    table = Table().changed(Page([1], ["kept"], [json.dumps({"text": "x" * 16_000})]))
    for turn in range(3000):
        table = table.changed(Page([2], ["a"], [json.dumps({"n": str(turn)})]))
    assert len(table.current) < 1100
    assert len(table.metadata_of("kept")) < 100
    assert table.metadata_of("kept").full_length > 16_000
    assert keys_passing(table, [Condition("n", ["2998", "2999"])]) == [2]
