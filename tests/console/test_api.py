import io
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict

import numpy as np
import pytest
from PIL import Image

from tests.console.sites import ODD_IDS, image, stock
from tests.servers import pattern, png
from texsim_client import Item, Not, TexsimError
from texsim_server.console.responses import STATUSES


def test_searches_give_what_grpc_gives(api, client):
    stock(client, features=["lbp-basic", "colour"])
    by_id = api.get("search", params={"id": "t03", "n": 5})
    assert by_id.json() == asdict(client.search(id="t03", n=5))

    asked = "feature=lbp-basic&weight=3&feature=colour&weight=1&where=kind!=odd&region=0,.2,.8,.8"
    form = {"Content-Type": "application/x-www-form-urlencoded"}  # what curl sends
    by_image = api.post(f"search?{asked}", content=image(40), headers=form)
    expected = client.search(
        image(40),
        feature={"lbp-basic": 3, "colour": 1},
        where={"kind": Not("odd")},
        region=(0, 0.2, 0.8, 0.8),
    )
    assert by_image.json() == asdict(expected)
    assert len(expected.hits) == 6


def test_a_repeated_filter_key_means_any_of_its_values(api, client):
    stock(client, 5)
    assert len(api.get("search?id=t00&where=kind=odd&where=kind=even").json()["hits"]) == 4


@pytest.mark.parametrize(
    ("path", "status", "words"),
    [
        ("search?id=nope", 404, "no texture 'nope'"),
        ("search", 400, "id"),
        ("search?id=t00&n=0", 400, "n must be"),
        ("search?id=t00&n=many", 400, "n field"),
        ("search?id=t00&wher=kind=odd", 400, "no parameter 'wher'"),
        ("textures?size=5", 400, "there are: page_size, page_token"),
        ("search?id=t00&where=kind", 400, "KEY=VALUE"),
        ("search?id=t00&region=1,2", 400, "X,Y,WIDTH,HEIGHT"),
        ("search?id=t00&region=nan,0,1,1", 400, "region"),
        ("search?id=t00&n=1&n=2", 400, "n is given twice"),
        ("search?id=t00&exact=perhaps", 400, "true or false"),
        ("search?id=t00&collection=other", 400, "collection is given twice"),
        ("search?id=t00&weight=1", 400, "one weight each"),
        ("search?id=t00&feature=mrsar", 409, "no feature mrsar"),
        ("nothing", 404, "openapi.json"),
    ],
)
def test_a_bad_request_is_told_why(api, client, path, status, words):
    stock(client, 1)
    response = api.get(path)
    assert response.status_code == status
    assert words in response.json()["message"]


def test_a_bad_body_is_told_why(api, client):
    stock(client, 1)
    as_json = {"Content-Type": "application/json"}
    for response, words in [
        (api.post("search", content=b"{", headers=as_json), "not an image"),
        (api.post("search", files={"image": image(0)}), "--data-binary"),
        (api.post("evaluations", data={"truth": "x"}), "Content-Type"),
        (api.post("evaluations", content=rb'{"truth": "\ud800"}', headers=as_json), "not JSON"),
        (api.post("evaluations", json=[]), "JSON object"),
        (api.post("evaluations", json={"n": "ten"}), "field n must be in []"),
        (api.post("search?id=t00", content=image(0)), "oneof"),
        (
            api.post("experiments", json={"name": "e", "kind": "grouping", "size": 5}),
            'named "size"',
        ),
        (api.post("monitors", json={"name": "m", "watch": {"truht": "x"}}), 'named "truht"'),
        (api.put("texture?id=a&metdata=k=v", content=image(1)), "no parameter 'metdata'"),
    ]:
        assert response.status_code == 400
        assert words in response.json()["message"]


def test_a_wrong_method_gets_an_error_like_any_other(api):
    assert api.post("texture?id=a", content=image(0)).json()["code"] == "NOT_FOUND"


def test_every_error_has_a_status():
    assert set(STATUSES) == {kind.code for kind in (TexsimError, *TexsimError.__subclasses__())}


def test_any_id_survives_the_trip(api, client):
    stock(client, 0)
    for seed, id in enumerate(ODD_IDS):
        assert api.put("texture", params={"id": id}, content=image(seed)).json()["id"] == id
        assert api.get("original", params={"id": id}).content == client.get_image(id) == image(seed)
    assert [each["id"] for each in api.get("textures").json()["textures"]] == sorted(ODD_IDS)


def test_a_texture_is_deleted(api, client):
    stock(client, 2)
    assert [api.delete("texture?id=t00").status_code for _ in range(2)] == [204, 404]
    assert [texture.id for texture in client.list_textures()] == ["t01"]


def test_a_call_with_no_route_of_its_own_is_posted_to_its_name(server, client):
    stock(client, 2)
    body = {"collection": client.collection, "first": {"id": "t00"}, "second_id": "t01"}
    distance = server.http.post("/api/Compare", json=body).json()["distance"]
    assert distance == client.search(id="t00").hits[0].distance


def test_json_metadata_holds_lists_both_ways(api, client):
    stock(client, 1)
    metadata = {"kind": "wood", "tags": ["pale", "matt"]}
    body = {"updates": [{"id": "t00", "metadata": metadata}]}
    assert api.post("textures/update", json=body).is_success
    assert api.get("texture?id=t00").json()["metadata"] == metadata


def test_a_truth_comes_from_folders_metadata_or_a_file(api, client):
    stock(client, 4)
    client.ingest(Item(f"{n % 2}/{n}", image(n)) for n in range(6))
    assert api.post("truths", json={"name": "a"}).json()["texture_count"] == 6
    by_kind = api.post("truths", json={"name": "b", "metadata_key": "kind"})
    assert by_kind.json()["texture_count"] == 4
    table = b"id,class\nt00,a\nt01,a\nt02,b\nnope,b\n"
    refused = api.post("truths/file?name=c&file_name=mine.csv&form=classes", content=table)
    assert "mine.csv" in refused.json()["message"]
    assert api.post("truths/file?name=c&skip_unknown=1", content=table).json()["skipped_count"] == 1


def test_an_error_carries_its_choice_on_both_transports(api, client):
    stock(client, 4)
    expected = {"field": "kind", "options": ["grouping", "pair-of-pairs"]}
    assert api.post("experiments", json={"name": "e"}).json()["choice"] == expected
    with pytest.raises(TexsimError) as raised:
        client.create_experiment("e", "sorting")
    assert asdict(raised.value.choice) == expected


def test_an_upload_replaces_nothing_unasked_and_keeps_metadata(api, client):
    stock(client, 1)
    assert api.put("texture?id=t00", content=image(0)).json()["outcome"] == "unchanged"
    assert api.put("texture?id=t00", content=image(1)).status_code == 409
    assert client.get_image("t00") == image(0)

    replaced = api.put("texture?id=t00&replace=true&metadata=a=b=c", content=image(1))
    assert replaced.json()["outcome"] == "replaced"
    assert api.get("texture?id=t00").json()["metadata"] == {"kind": "even", "a": "b=c"}


def test_of_simultaneous_uploads_to_one_id_only_one_is_stored(api, client):
    stock(client, 0)
    with ThreadPoolExecutor(4) as pool:
        sent = pool.map(lambda seed: api.put("texture?id=a", content=image(seed)), range(4))
        statuses = [response.status_code for response in sent]
    assert sorted(statuses) == [200, 409, 409, 409]
    assert client.get_image("a") == image(statuses.index(200))


def test_a_thumbnail_is_cached_until_its_image_changes(api, client):
    stock(client, 1)
    first = api.get("thumbnail?id=t00")
    cached = {"If-None-Match": first.headers["etag"]}
    assert api.get("thumbnail?id=t00", headers=cached).status_code == 304
    client.ingest([Item("t00", image(1))])
    second = api.get("thumbnail?id=t00", headers=cached)
    assert second.status_code == 200
    assert second.content != first.content


def test_a_preview_shows_the_whole_image_whatever_its_format(api, client):
    stock(client, 0)
    heights = np.zeros((50, 200), np.float32)
    heights[:, :20] = 1
    file = io.BytesIO()
    Image.fromarray(heights).save(file, "TIFF")
    shown = np.asarray(Image.open(io.BytesIO(api.post("preview", content=file.getvalue()).content)))
    assert shown.shape == (160, 640)
    assert shown[:, :50].min() > 240
    assert shown[:, 80:].max() < 15


def test_a_preview_shows_what_is_transparent_as_a_chequerboard(client):
    stock(client, 0)
    pixels = np.full((64, 128, 4), (200, 0, 0, 255), np.uint8)
    pixels[:, :64, 3] = 0
    shown = np.asarray(Image.open(io.BytesIO(client.get_preview(png(pixels)))))
    assert shown[:, :300].min() > 200
    assert shown[:, 340:, 1].max() < 30


def test_an_original_is_only_ever_a_download(api, client):
    stock(client, 0)
    client.ingest([Item("page.html", png(pattern(0)) + b"<script>alert(1)</script>")])
    headers = api.get("original?id=page.html").headers
    assert headers["content-type"] == "application/octet-stream"
    assert headers["content-disposition"] == "attachment; filename*=UTF-8''page.html.png"
    assert "sandbox" in headers["content-security-policy"]
    assert headers["x-content-type-options"] == "nosniff"


def test_the_description_lists_the_routes_and_no_page_loads_it(server):
    described = server.http.get("/api/openapi.json").json()
    search = described["paths"]["/api/collections/{collection}/search"]
    assert {"id", "n", "where"} <= {each["name"] for each in search["get"]["parameters"]}
    assert "application/octet-stream" in search["post"]["requestBody"]["content"]
    assert server.http.get("/docs").status_code == server.http.get("/redoc").status_code == 404


def test_calls_are_counted_with_those_of_grpc(server, api, client):
    def counted():
        labels = {"method": "Search", "code": "NOT_FOUND"}
        return server.service.metrics.registry.get_sample_value("texsim_calls_total", labels) or 0

    before = counted()
    api.get("search?id=a")
    assert counted() == before + 1
    assert (
        'texsim_calls_total{code="NOT_FOUND",method="Search"}' in server.http.get("/metrics").text
    )
