"""The client: every call of the API on one object."""

from texsim_client.backups import BackupCalls
from texsim_client.browsing import BrowsingCalls
from texsim_client.collections import CollectionCalls
from texsim_client.experiments import ExperimentCalls
from texsim_client.library import LibraryCalls
from texsim_client.quality import QualityCalls
from texsim_client.textures import TextureCalls


class Client(
    CollectionCalls,
    TextureCalls,
    LibraryCalls,
    BrowsingCalls,
    QualityCalls,
    ExperimentCalls,
    BackupCalls,
):
    """A client of a texsim server, acting on one collection. `Connection` lists the arguments.

    with Client("127.0.0.1:50051", collection="fabrics") as client:
        client.create_collection()
        client.add("tweed", "photos/tweed.jpg", {"kind": "wool"})
        for hit in client.search("query.png", n=5).hits:
            print(hit.id, hit.distance)
    """
