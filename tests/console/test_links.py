"""Participants' links, on a server with keys and on one without."""

import secrets

import httpx
import pytest
from playwright.sync_api import expect

from tests.console.gestures import answer, press
from tests.console.proxy import tls_proxy
from tests.console.sites import WRITE_KEY, bearer, link, stock
from texsim_client import Client, NotFound, PermissionDenied, Unauthenticated
from texsim_client.experiments import Participant

IDS = ["t00", "t01", "t02", "t03"]


@pytest.fixture(params=["server", "locked"])
def site(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def researcher(site):
    """A client whose collection has the experiment e, on four of its five textures."""
    with Client(site.address, collection=f"c{secrets.token_hex(4)}", api_key=WRITE_KEY) as client:
        stock(client, 5).create_experiment("e", "pair-of-pairs", trial_count=2, ids=IDS)
        yield client
        client.delete_collection()


def test_a_link_answers_its_experiment_and_does_nothing_else(site, researcher):
    invitation = researcher.invite("e")
    with Participant(site.address, api_key=invitation) as ann:
        with pytest.raises(PermissionDenied):
            ann.get_sitting()
        token = ann.join("Ann")
        with pytest.raises(PermissionDenied):
            ann.join("Bob")
        assert ann.get_thumbnail("t00") == researcher.get_thumbnail("t00")
        with pytest.raises(NotFound):
            ann.get_thumbnail("t04")

    paths = site.http.get("/api/openapi.json", headers=bearer(WRITE_KEY)).json()["paths"]
    others = [(verb, path) for path in paths for verb in paths[path] if "participation" not in path]
    for verb, path in [*others, ("get", "/metrics")]:
        url = path.format(collection=researcher.collection, name="e", experiment="e")
        for key in (invitation, token):
            assert site.http.request(verb, url, headers=bearer(key)).status_code in (401, 403), path


def test_a_token_that_was_renewed_or_altered_opens_nothing(site, researcher):
    old = researcher.invite("e")
    assert researcher.invite("e") == old
    with Participant(site.address, api_key=old) as ann:
        own = ann.join("Ann")
        new = researcher.invite("e", renew=True)
        assert ann.get_sitting().participant == "Ann"
    holder = own.rpartition(".")[0]
    for token in (old, own[:-1], f"{holder}.", f"{holder}.{new.rpartition('.')[2]}", "a.b.c"):
        with Participant(site.address, api_key=token) as other, pytest.raises(Unauthenticated):
            other.join("Bob")


def test_a_link_works_behind_a_proxy_with_tls(site, researcher, browser):
    with tls_proxy(site) as url, browser.new_context(ignore_https_errors=True) as device:
        page = device.new_page()
        invitation = f"{url}#/take-part?token={researcher.invite('e')}"
        page.goto(invitation)
        page.get_by_label("Your name").fill("Ann Lee")
        page.keyboard.press("Enter")
        for number in (1, 2):
            expect(page.get_by_role("status")).to_contain_text(f"trial {number} of 2")
            page.keyboard.press("ArrowLeft")
        expect(page.get_by_text("Thank you")).to_be_visible()
        expect(page.get_by_role("link")).to_have_count(0)
        assert researcher.get_experiment("e").participants[0].finished

        page.goto(invitation)
        page.get_by_label("Your name").fill("ann  lee")
        page.keyboard.press("Enter")
        expect(page.get_by_role("alert")).to_contain_text("taken")
        refusal = httpx.get(f"{url}api/collections", verify=False, trust_env=False)
        assert refusal.status_code in (401, 403)


def test_the_researcher_looks_at_answers_and_learns_of_an_outdated_truth(server, client, page):
    stock(client, 4).create_experiment("e", "pair-of-pairs", trial_count=15)
    with Participant(server.address, api_key=client.invite("e")) as ann:
        ann.join("Ann")
        for trial in ann.get_sitting().trials[:12]:
            ann.answer(trial.number, trial.pairs[0].ids)
    client.save_answers("e", "said")
    before = client.get_sitting("e", "Ann")

    page.goto(link(server, "judge", client, experiment="e"))
    page.get_by_role("link", name="Ann").click()
    expect(page.get_by_role("row")).to_have_count(13)
    page.keyboard.press("ArrowRight")
    page.get_by_role("link", name="See the experiment").click()
    expect(page.get_by_label("Invitation")).to_be_visible()
    assert client.get_sitting("e", "Ann") == before

    press(page, "Remove")
    answer(page, "Remove")
    expect(page.get_by_text("“said” is out of date")).to_be_visible()
    page.get_by_role("link", name="Quality").click()
    expect(page.get_by_text("save it again from its experiment")).to_be_visible()
