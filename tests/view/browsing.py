"""Driving a page as a person does, and reading what it shows."""

import io
import time
from contextlib import contextmanager
from urllib.parse import urlsplit

import numpy as np
from PIL import Image

PATIENCE = 60
SCREENS = {
    "phone": {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True},
    "laptop": {"viewport": {"width": 1366, "height": 768}},
    "1080p": {"viewport": {"width": 1920, "height": 1080}},
}


@contextmanager
def window(browser, screen="laptop", stand_ins=None, **options):
    """A page that must raise no error and reach no other host. `stand_ins` gives the file that answers an address."""
    stand_ins, faults = stand_ins or {}, []

    def intercept(route):
        if route.request.url in stand_ins:
            route.fulfill(path=stand_ins[route.request.url], headers={"Access-Control-Allow-Origin": "*"})
        else:
            faults.append(route.request.url)
            route.abort()

    with browser.new_context(**SCREENS[screen] | options) as context:
        context.set_default_timeout(1000 * PATIENCE)
        context.route(lambda url: urlsplit(url).hostname not in (None, "127.0.0.1") or url in stand_ins, intercept)
        page = context.new_page()
        page.on("pageerror", lambda error: faults.append(error.stack))
        yield page
    assert not faults


def until(page, condition):
    deadline = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        page.wait_for_timeout(50)
    return value


def seen(page, selector="#stage"):
    clip = page.locator(selector).bounding_box()
    return np.asarray(Image.open(io.BytesIO(page.screenshot(clip=clip))).convert("RGB")).astype(int)


def shares(page, *colours, selector="#stage"):
    """How much of a row, just above the divider's handle, has each colour."""
    pixels = seen(page, selector)
    return [(abs(pixels[len(pixels) // 2 - 25] - colour).max(1) <= 4).mean() for colour in colours]


def shows(page, expected, selector="#stage"):
    """Wait until colours have these shares."""
    until(page, lambda: np.allclose(shares(page, *expected, selector=selector), list(expected.values()), atol=0.03))


def at(page, x, y, selector="#stage"):
    box = page.locator(selector).bounding_box()
    return box["x"] + x * box["width"], box["y"] + y * box["height"]


def drag(page, start, end):
    """With a finger if the screen takes one. It rests before it lets go, so that nothing glides on."""
    if page.evaluate("navigator.maxTouchPoints"):
        touch(page, [start], [end])
        return
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=3)
    page.wait_for_timeout(150)
    page.mouse.up()


def touch(page, starts, ends):
    session = page.context.new_cdp_session(page)
    for step, fingers in enumerate(np.linspace(starts, ends, 5).tolist()):
        points = [{"x": x, "y": y, "id": number} for number, (x, y) in enumerate(fingers)]
        session.send("Input.dispatchTouchEvent", {"type": "touchMove" if step else "touchStart", "touchPoints": points})
    page.wait_for_timeout(150)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def zoom_is(page, text):
    until(page, lambda: page.inner_text("#zoom") == text and not page.locator(".leaflet-zoom-anim").count())


def place(page, selector="#overview i"):
    """Left, top, right and bottom of a mark on the overview, as shares of the picture."""
    style = page.locator(selector).evaluate("({style: s}) => [s.left, s.top, s.width, s.height].map(parseFloat)")
    return np.array([*style[:2], *np.add(style[:2], style[2:])]) / 100


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]
