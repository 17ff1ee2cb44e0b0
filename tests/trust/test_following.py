from tests.cluster.engines import needs_redis, redis_nodes
from tests.servers import local_server
from tests.trust.waiting import until
from texsim_client import Client, Item, SuppliedFeature


@needs_redis
def test_a_replica_indexes_what_another_ingests_without_being_asked(tmp_path):
    with redis_nodes("redis", tmp_path) as (node,):
        shared = {"redis": f"redis://{node.address}", "originals": str(tmp_path / "originals")}
        with (
            local_server(tmp_path / "writer", **shared) as writer,
            local_server(tmp_path / "idle", **shared) as idle,
            Client(writer.address) as client,
        ):
            client.create_collection(supplied=[SuppliedFeature("v", "euclidean", 1)])
            idle.warm()
            index = idle.service.collections.get("default").feature().index
            client.ingest(Item(str(n), vectors={"v": [n]}) for n in range(5))
            until(lambda: len(index) == 5)


@needs_redis
def test_a_texture_that_is_renamed_while_the_log_is_read_stays_in_searches(tmp_path, monkeypatch):
    with redis_nodes("redis", tmp_path) as (node,):
        shared = {"redis": f"redis://{node.address}", "originals": str(tmp_path / "originals")}
        with (
            local_server(tmp_path / "writer", **shared) as writing,
            local_server(tmp_path / "reader", **shared) as reading,
            Client(writing.address) as writer,
            Client(reading.address) as reader,
        ):
            writer.create_collection(supplied=[SuppliedFeature("v", "euclidean", 1)])
            assert not reader.search(vector=[0]).hits
            writer.ingest([Item("old", vectors={"v": [1]})])
            changes = reading.service.store.changes

            def changes_and_then_rename(*arguments):
                monkeypatch.undo()
                found = changes(*arguments)
                writer.rename("old", "new")
                return found

            monkeypatch.setattr(reading.service.store, "changes", changes_and_then_rename)
            assert [hit.id for hit in reader.search(vector=[0]).hits] == ["new"]
