"""What a texture costs on disk, feature by feature."""

import tempfile
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from benchmarks.timing import pertex_images
from texsim_features import Feature, Picture, SparseVector, registry
from texsim_indexes import Index


def disk() -> None:
    """Bytes a texture in the index's file of rows, for each feature at its defaults."""
    pictures = [Picture.open(path) for path in pertex_images()[::16]]
    by_size = defaultdict(list)
    for name in registry.names():
        feature = Feature.parse(name)
        vectors = [feature.extract(pictures[0])]
        if isinstance(vectors[0], SparseVector):  # only these vary in size
            vectors += map(feature.extract, pictures[1:])
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(Index(Path(folder), feature.metric)) as index,
        ):
            index.add([0], vectors[:1])
            before = Path(folder, "rows").stat().st_size
            index.add(range(1, len(vectors) + 1), vectors)
            size = (Path(folder, "rows").stat().st_size - before) / len(vectors)
        by_size[float(f"{size / 1000:.2g}")].append(f"`{name}`")
    for kilobytes, names in sorted(by_size.items()):
        print(f"| {kilobytes:g} | {', '.join(names)} |")
