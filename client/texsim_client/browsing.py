"""Calls that show a collection to a person."""

from collections.abc import Sequence

from texsim.errors import InvalidArgument
from texsim.v1.browsing import File, Formats, Mosaic, Sample
from texsim_client.connection import Connection
from texsim_client.inputs import Features, weights


class BrowsingCalls(Connection):
    def get_thumbnail(self, id: str) -> bytes:
        """A JPEG of the central square, 256 pixels wide."""
        return self._call("GetThumbnail", File, collection=self.collection, id=id).content

    def get_preview(
        self, content: bytes | None = None, *, id: str | None = None, full_size: bool = False
    ) -> bytes:
        """A JPEG of a whole image file or stored texture, 640 pixels on its longer side.

        At `full_size` it keeps the image's own size, up to 4,096 pixels.
        """
        if (content is None) == (id is None):
            raise InvalidArgument("a preview is of an image file or of an id")
        file = self._call(
            "GetPreview",
            File,
            collection=self.collection,
            id=id,
            content=content,
            full_size=full_size,
        )
        return file.content

    def get_map(self, *, feature: Features = None, around: str = "") -> Mosaic:
        """A grid on which alike textures adjoin: a sample of up to 384, or those `around` an id."""
        features = weights(feature)
        return self._call(
            "GetMap", Mosaic, collection=self.collection, features=features, around=around
        )

    def get_sample(self, n: int | None = None) -> Sequence[str]:
        """The ids of a fair sample: 24 by default, and up to 384."""
        return self._call("GetSample", Sample, collection=self.collection, n=n).ids

    def list_formats(self) -> Sequence[str]:
        """The suffixes of the image files that the server reads."""
        return self._call("ListFormats", Formats).suffixes
