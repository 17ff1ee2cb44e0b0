"""What a user does on a page."""

from pathlib import Path


def press(area, label):
    area.get_by_role("button", name=label, exact=True).click()


def answer(page, label):
    """Presses a button of the dialog, and waits for it to close."""
    dialog = page.get_by_role("dialog")
    press(dialog, label)
    dialog.wait_for(state="detached")


def download(page, label):
    """The name and content of the file that a button saves."""
    with page.expect_download() as started:
        press(page, label)
    return started.value.suggested_filename, Path(started.value.path()).read_bytes()


def drop(page, *paths):
    """Drags files or folders from the disk onto the page. For Chromium only."""
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": list(map(str, paths)), "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 300, "y": 200, "data": data})


def swipe_up(page, element):
    """Moves a finger across the element. For Chromium only."""
    box = element.bounding_box()
    devtools = page.context.new_cdp_session(page)
    for step in range(9):
        x = box["x"] + box["width"] * (0.3 + 0.03 * step)
        y = box["y"] + box["height"] * (0.9 - 0.1 * step)
        kind = "touchMove" if step else "touchStart"
        devtools.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
