"""Drives the system's Chromium."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

HOSTILE = "<img src=x onerror=alert(1)></p><script>alert(2)</script> \"'&amp;"
_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]


@contextmanager
def chromium(path):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


def overflows(page, width=320):
    page.set_viewport_size({"width": width, "height": 640})
    return page.evaluate("document.documentElement.scrollWidth") > width
