"""Names, Back, and a phone's screen."""

from playwright.sync_api import expect

from tests.console.gestures import swipe_up
from tests.console.sites import image, link, stock
from texsim_client import Item

IS_CUT = "(element) => element.scrollWidth > element.clientWidth + 1"


def test_long_names_keep_the_end_in_which_they_differ(page, server, client):
    start = "library/materials/wood/planks/" * 3
    stock(client, 0).ingest(Item(f"{start}Wood04{n}_2K_Color", image(n)) for n in range(3))
    page.goto(link(server, "browse", client))
    captions = page.locator(".caption")
    expect(captions).to_contain_text([f"Wood04{n}_2K_Color" for n in range(3)])
    assert not captions.first.evaluate(IS_CUT)


def test_back_restores_the_scroll_the_zoom_and_the_focus(page, server, client):
    stock(client, 60)
    page.goto(link(server, "browse", client))
    last = page.get_by_title("t59")
    last.focus()
    scrolled = page.evaluate("scrollY")
    page.keyboard.press("Enter")
    expect(page.get_by_role("link", name="Find similar")).to_be_visible()
    page.go_back()
    expect(last).to_be_focused()
    assert page.evaluate("scrollY") == scrolled > 0

    page.get_by_role("link", name="Map").click()
    page.get_by_label("Zoom").fill("3")
    corner = page.locator(".mosaic .tile").last
    corner.focus()
    box = corner.bounding_box()
    page.keyboard.press("Enter")
    expect(page.locator(".query")).to_be_visible()
    page.go_back()
    expect(corner).to_be_focused()
    assert corner.bounding_box() == box


def test_on_a_phone_all_is_in_reach_and_a_finger_scrolls(phone, server, client):
    stock(client, 120)
    phone.goto(link(server, "map", client))
    expect(phone.locator(".mosaic .tile").last).to_be_in_viewport()
    assert not phone.locator(".map").evaluate(IS_CUT)

    phone.goto(link(server, "search", client, id="t00"))
    expect(phone.get_by_text("Filters and options")).to_be_in_viewport()
    expect(phone.locator(".results .tile").first).to_be_in_viewport()
    assert not phone.locator("html").evaluate(IS_CUT)
    phone.get_by_role("button", name="Draw a region").tap()
    swipe_up(phone, phone.get_by_alt_text("The query"))
    expect(phone.get_by_text("Use the whole image")).to_be_visible()
    with_region = phone.url

    swipe_up(phone, phone.get_by_alt_text("The query"))
    expect(phone.locator("header")).not_to_be_in_viewport(ratio=0.9)
    assert phone.url == with_region
