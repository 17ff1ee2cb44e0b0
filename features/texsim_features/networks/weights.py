"""A network's weights: from a folder, or fetched once from the Hugging Face hub."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from texsim_features.definition import FeatureError
from texsim_numerics.vectors import Floats

FILE = "model.safetensors"
HUB_PATIENCE_SECONDS = 5

Tensors = dict[str, Floats]


class WeightsError(FeatureError):
    """A pretrained network's weights cannot be had, or are not the expected ones."""


@dataclass(frozen=True)
class Weights:
    """Only whoever runs the process can choose their source, through `variable`."""

    repository: str
    revision: str
    digest: str  # see `digest_of`
    variable: str

    def source(self) -> str:
        """A folder, or a name on the hub."""
        return os.environ.get(self.variable) or self.repository

    def load(self) -> Tensors:
        """Exactly the pinned weights."""
        path = self._path(self.source())
        tensors = self._read(path)
        if digest_of(tensors) != self.digest:
            raise self._unusable(path, "holds other weights")
        return tensors

    def load_from(self, source: str) -> Tensors:
        """Whatever weights the source holds, for a caller with a check of its own."""
        return self.load() if source == self.repository else self._read(self._path(source))

    def _path(self, source: str) -> Path:
        folder = Path(source).expanduser()
        if folder.is_dir() or folder.is_absolute():
            return folder / FILE
        try:
            return _fetched(source, self.revision if source == self.repository else None)
        except Exception as error:  # The hub's client and its HTTP library share no base class.
            raise WeightsError(
                f"cannot fetch the weights of {source} from the Hugging Face hub ({error}). "
                f"Put its {FILE} in a folder and set {self.variable} to that folder, or choose "
                "the feature perceptual (pattern), which needs no download"
            ) from error

    def _read(self, path: Path) -> Tensors:
        from safetensors import SafetensorError
        from safetensors.numpy import load_file

        try:
            return {name: array.astype("f4", copy=False) for name, array in load_file(path).items()}
        except (OSError, SafetensorError, TypeError) as error:
            raise self._unusable(path, f"cannot be read ({error})") from error

    def _unusable(self, path: Path, reason: str) -> WeightsError:
        if self.source() == self.repository:
            advice = "Delete it, and it will be fetched again"
        else:
            advice = f"Set {self.variable} to a folder with the {FILE} of {self.repository}"
        return WeightsError(f"cannot load {self.repository}: {path.resolve()} {reason}. {advice}")


def digest_of(tensors: Tensors) -> str:
    """SHA-256 of the names and values. Unlike a file's, it survives being saved again."""
    digest = hashlib.sha256()
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].data)
    return digest.hexdigest()


def _fetched(repository: str, revision: str | None) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")  # read when the library loads
    import huggingface_hub as hub

    cached = hub.try_to_load_from_cache(repository, FILE, revision=revision)
    if isinstance(cached, str):
        return Path(cached)
    # The download retries for minutes, so first ask once whether the hub answers at all.
    url = hub.hf_hub_url(repository, FILE, revision=revision)
    hub.get_hf_file_metadata(url, timeout=HUB_PATIENCE_SECONDS)
    return Path(hub.hf_hub_download(repository, FILE, revision=revision))
