"""Time a feature set beside other libraries that compute the same thing, and print the table."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass

from benchmarks.timing import cpu_seconds
from texsim_features import Feature, Level
from texsim_numerics.vectors import Floats


@dataclass(frozen=True)
class Case:
    """One job done by us and by each peer, named by library and call. Nothing takes arguments."""

    job: str
    ours: Callable[[], object]
    peers: Mapping[str, Callable[[], object]]


class _Normalised(Level):
    """A level whose pixels are normalised already, as the peers' input is."""

    @property
    def z(self) -> Floats:
        return self.grey


def on_level(spec: str, level: Level) -> Callable[[], object]:
    """Describe one level afresh on each call, starting from its `z`."""
    feature, z = Feature.parse(spec), level.z
    return lambda: feature.definition.describe(_Normalised(z, level.index), **feature.arguments)


def print_table(cases: Iterable[Case]) -> None:
    """A Markdown table of processor times, with the ratio to the fastest peer."""
    print("| Job | texsim, ms | Fastest peer | ms | Ratio | Other peers, ms |")
    print("|---|--:|---|--:|--:|---|")
    for case in cases:
        ours = _milliseconds(case.ours)
        (best, fastest), *others = sorted((_milliseconds(w), n) for n, w in case.peers.items())
        rest = "; ".join(f"{name} {time:.0f}" for time, name in others)
        cells = case.job, f"{ours:.2f}", fastest, f"{best:.2f}", f"{best / ours:.1f}x", rest
        print("|", " | ".join(cells), "|", flush=True)


def _milliseconds(work: Callable[[], object]) -> float:
    """The best of several runs after a first that warms up; a slow job is timed once."""
    work()
    second = cpu_seconds(work, repeats=1)
    return 1000 * (second if second > 0.3 else min(second, cpu_seconds(work, repeats=6)))
