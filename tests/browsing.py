"""Drives the system's Chromium and Firefox."""

from contextlib import contextmanager

from playwright.sync_api import sync_playwright

BROWSERS = ["chromium", "firefox-esr"]
HOSTILE = "<img src=x onerror=alert(1)></p><script>alert(2)</script> \"'&amp;"

_QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
_QUIET_FIREFOX = {
    "network.dns.disabled": True,  # the tests' pages are files, or at 127.0.0.1
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "dom.push.connection.enabled": False,
    "browser.region.network.url": "",
}


@contextmanager
def chromium(path):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


@contextmanager
def firefox(path):
    """WebDriver BiDi needs no patched build. From 1.65, Playwright sends a command that Firefox 153 lacks."""
    with sync_playwright() as playwright:
        yield playwright.firefox.launch(
            channel="moz-firefox", executable_path=path, firefox_user_prefs=_QUIET_FIREFOX
        )


def launched(name, program):
    """One of `BROWSERS`, to use in a `with`. `program` is the fixture."""
    return (chromium if name == "chromium" else firefox)(program(name))


def overflows(page, width=320):
    page.set_viewport_size({"width": width, "height": 640})
    return page.evaluate("document.documentElement.scrollWidth") > width
