"""Give each file its row of a catalogue."""

from dataclasses import replace

from texsim.v1.textures import Metadata
from texsim_cli.folders.planning import Policy
from texsim_cli.folders.walking import File, Survey
from texsim_server.library.catalogues import Catalogue


def with_catalogue(policy: Policy, catalogue: Catalogue, found: Survey) -> Policy:
    """What the policy sets on every file wins over the catalogue."""
    matched = catalogue.match({id: file.source.path for id, file in found.files.items()})

    def labels(file: File) -> Metadata:
        if file.id not in matched.rows:
            return policy.labels(file)
        removed: Metadata = dict.fromkeys(matched.empty_keys(file.id), ())
        return {**removed, **matched.metadata(file.id), **policy.labels(file)}

    return replace(policy, labels=labels, catalogue=matched)
