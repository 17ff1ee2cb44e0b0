"""Where a network's weights come from."""

from dataclasses import dataclass

from texsim_numerics.vectors import Floats

Tensors = dict[str, Floats]


@dataclass(frozen=True)
class Weights:
    repository: str  # on the Hugging Face hub
    sha256: str  # of its model.safetensors

    def load(self) -> Tensors:
        from huggingface_hub import hf_hub_download
        from safetensors.numpy import load_file

        return load_file(
            hf_hub_download(self.repository, "model.safetensors", local_files_only=True)
        )
