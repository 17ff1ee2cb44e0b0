"""Groups of copies among stored textures. Fingerprints are kept beside their vectors."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from texsim.v1.library import Copy, DuplicateGroup, Duplicates
from texsim_features.copies.fingerprints import Fingerprint, fingerprint_task, unpacked
from texsim_features.copies.grouping import groups_of_copies
from texsim_server.collections.collection import Collection
from texsim_server.collections.originals import FINGERPRINT
from texsim_server.library.matching import Matching
from texsim_server.serving.cancellation import checkpoint
from texsim_server.serving.precedence import searches
from texsim_server.stores.protocol import NO_VECTOR

STEP = 200

File = list[Copy]  # the textures that have one file


def find_duplicates(matching: Matching) -> Duplicates:
    collection, ids = matching.collection, matching.ids()
    with collection.analysis_slot():
        files = _files(collection, ids)

        def fetch(places: Sequence[int]) -> Iterator[Fingerprint | None]:
            checkpoint()
            searches.give_way()
            wanted = [files[place][0].id for place in places]
            stored = collection.read(wanted, [FINGERPRINT])
            for id in wanted:
                content = stored[id].vectors.get(FINGERPRINT) if id in stored else None
                yield unpacked(content) if content else None

        found = groups_of_copies(len(files), fetch)
    groups = [_best_first([files[place] for place in places]) for places in found]
    groups = [group for group in groups if len(group) > 1]
    groups.sort(key=lambda group: (-len(group), group[0].id))
    compared = sum(map(len, files))
    listed = list(map(DuplicateGroup, groups))
    return Duplicates(listed, compared, len(ids) - compared, matching.unknown_keys)


def _files(collection: Collection, ids: Sequence[str]) -> list[File]:
    files: dict[str, File] = defaultdict(list)
    for start in range(0, len(ids), STEP):
        checkpoint()
        batch = ids[start : start + STEP]
        stored = collection.read(batch, [FINGERPRINT])
        if lacking := [id for id in stored if FINGERPRINT not in stored[id].vectors]:
            made = collection.originals.map(fingerprint_task, (), lacking)
            packed = {row.key: fingerprint or NO_VECTOR for row, fingerprint in made}
            collection.store.put_vectors(collection.scope, FINGERPRINT, packed)
            stored = collection.read(batch, [FINGERPRINT])
        for id, texture in sorted(stored.items()):
            if content := texture.vectors.get(FINGERPRINT):
                same, fingerprint = files[texture.row.digest], unpacked(content)
                size = int(fingerprint["width"]), int(fingerprint["height"])
                same.append(Copy(id, *size, texture.row.byte_count, identical=bool(same)))
    return list(files.values())


def _best_first(files: list[File]) -> list[Copy]:
    files.sort(key=lambda file: (-file[0].width * file[0].height, -file[0].byte_count, file[0].id))
    return [copy for file in files for copy in file]
