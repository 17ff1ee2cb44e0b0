"""What a texture costs on disk, feature by feature."""

import statistics
from collections import defaultdict

from benchmarks.timing import pertex_images
from texsim_features import Feature, Picture, SparseVector, registry
from texsim_indexes.layout import Layout


def disk() -> None:
    """Bytes a texture in the index's files of rows, for each feature at its defaults."""
    pictures = [Picture.open(path) for path in pertex_images()[::16]]
    by_size = defaultdict(list)
    for name in registry.names():
        feature = Feature.parse(name)
        vectors = [feature.extract(pictures[0])]
        if isinstance(vectors[0], SparseVector):  # only these vary in size
            vectors += map(feature.extract, pictures[1:])
        layout = Layout.of(vectors[0], feature.metric)
        size = 16 + statistics.mean(layout.pack(vector).nbytes for vector in vectors)  # 16: the log
        by_size[float(f"{size / 1000:.2g}")].append(f"`{name}`")
    for kilobytes, names in sorted(by_size.items()):
        print(f"| {kilobytes:g} | {', '.join(names)} |")
