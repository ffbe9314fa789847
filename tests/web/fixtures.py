"""Fixtures for the tests of both pages."""

import os
import shutil
import time
from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from tests.web.desk import PHONE, SMALL_LAPTOP, Desk, serving


@pytest.fixture(scope="module")
def browser():
    """Chromium, or the Firefox whose path is in CURATE_FIREFOX."""
    firefox, chromium = (
        os.environ.get("CURATE_FIREFOX"),
        shutil.which("chromium") or shutil.which("chromium-browser"),
    )
    if not (firefox or chromium):
        pytest.skip("needs a browser: install chromium, so that it is on PATH")
    with sync_playwright() as playwright:
        if firefox:
            launched = playwright.firefox.launch(channel="moz-firefox", executable_path=firefox)
        else:
            launched = playwright.chromium.launch(executable_path=chromium)
        yield launched
        launched.close()


@pytest.fixture
def device():
    """What `Desk.use` works with, unless a test is marked `on_each_device`."""
    return "keyboard"


@pytest.fixture
def desk(browser, device):
    """Open a link in a browser profile of its own, or in a new tab `beside` another. Touch is on a phone."""
    desks = []

    def sit_at(url, beside=None, viewport=None, touch=device == "touch"):
        viewport = viewport or (PHONE if device == "touch" else SMALL_LAPTOP)
        if touch and browser.browser_type.name == "firefox":
            pytest.skip("Playwright sends Firefox no touch events")
        context = beside.page.context if beside else browser.new_context(viewport=viewport, has_touch=touch)
        if not beside:
            # Time passes only when a test says so, however slow the machine. Each browser is a minute on.
            context.clock.install(time=time.time())
            context.clock.pause_at(time.time() + 60 * (len(desks) + 5))
        desks.append(Desk(context, url, device))
        return desks[-1]

    yield sit_at
    injected = sum(
        each.page.locator("#injected, img[src=x]").count() for each in desks if not each.page.is_closed()
    )
    for each in desks:
        each.page.context.close()
    faults = [fault for each in desks for fault in each.faults]
    assert not faults and not injected, (faults, injected)


@pytest.fixture
def link_to():
    with ExitStack() as stack:
        yield lambda app: stack.enter_context(serving(app))
