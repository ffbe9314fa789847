"""A person at a browser, and a server in a thread for them to use."""

import re
import threading
import time
from contextlib import contextmanager

import cv2
import numpy as np
import pytest

from curate.web import server

SMALL_LAPTOP = {"width": 1280, "height": 620}
TABLET = {"width": 768, "height": 950}
PHONE = {"width": 390, "height": 700}
SMALL_PHONE = {"width": 320, "height": 568}
TOKEN = "secret"
# The hash of a style that Playwright adds for a screenshot in Firefox, and that the page's policy refuses.
SCREENSHOT_STYLE = "YjaKGiklmzC6wjXA513HAMmzus8VE61XCOT+SmwNZWA="
IDLE = "body:not([data-busy~=working], [data-busy~=pending])"
DEVICES = ("mouse", "keyboard", "touch")
MOST_TABS = 150
# Zero once the target has the focus, and otherwise the direction in which it lies.
WAY_TO = """(target) => (target.control ?? target) === document.activeElement ? 0
    : target.compareDocumentPosition(document.activeElement) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1"""
on_each_device = pytest.mark.parametrize("device", DEVICES)


@contextmanager
def serving(app):
    running = server.server_for(app)
    with server.listen(0) as listener:
        thread = threading.Thread(target=running.run, args=([listener],))
        thread.start()
        try:
            yield server.link(listener, TOKEN)
        finally:
            running.should_exit = running.force_exit = True
            thread.join()


class Desk:
    """One tab. A key is followed by a wait for the page to finish with it."""

    def __init__(self, context, url, device):
        self.device = device
        self.page = context.new_page()
        self.page.set_default_timeout(60_000)
        self.faults, self.requests = [], []
        self.page.on("pageerror", lambda error: SCREENSHOT_STYLE in str(error) or self.faults.append(error))
        self.page.on("request", lambda request: self.requests.append(request.url))
        # Playwright starts to intercept file choosers some time after the first listener is added. One that
        # opens before then is cancelled by headless Chromium, so listen before the page loads.
        self.page.on("filechooser", lambda chooser: None)
        self.page.goto(url)

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.wait()

    def use(self, *targets, key=None):
        for target in targets:
            self.hit(target, key)
            self.wait()
            # Long enough that the next tap is not the second half of a double one.
            self.pause(400)
            if self.device == "touch":
                time.sleep(0.45)  # Chromium counts taps by the real clock.

    def hit(self, target, key=None):
        """Work a control, given as a locator or an action, with this desk's device alone.

        The keyboard takes `key`, or else the shortcut that the control shows, or else goes there with Tab.
        """
        control = self.control(target) if isinstance(target, str) else target
        if self.device != "keyboard":
            return control.tap() if self.device == "touch" else control.click()
        if key := key or control.evaluate("it => it.querySelector('kbd')?.textContent"):
            if len(key) == 1 and self.page.locator(".writing").count():
                self.page.keyboard.press("Escape")
            return self.page.keyboard.press(key.lower() if len(key) == 1 else {"Esc": "Escape"}.get(key, key))
        self.tab_to(control)
        return self.page.keyboard.press("Space" if control.evaluate("it => !!it.control") else "Enter")

    def tab_to(self, control, onwards="Tab", back="Shift+Tab"):
        target = control.element_handle()
        for _ in range(MOST_TABS):
            if not (way := target.evaluate(WAY_TO)):
                return
            self.page.keyboard.press(onwards if way > 0 else back)
        raise AssertionError(f"{onwards} does not reach {control}")

    def drag(self, *moments):
        """Drag across the image. Each moment says how far from the left the mouse, or every finger, is."""
        if self.device == "mouse":
            self.page.mouse.move(*moments[0], 250)
            self.page.mouse.down()
            self.page.mouse.move(*moments[-1], 250, steps=len(moments))
            return self.page.mouse.up()
        screen = self.page.context.new_cdp_session(self.page)
        kinds = ["touchStart", *["touchMove"] * (len(moments) - 1), "touchEnd"]
        for kind, places in zip(kinds, [*moments, []], strict=True):
            points = [{"x": x, "y": 250, "id": finger} for finger, x in enumerate(places)]
            screen.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        return None

    def enter(self, text):
        """A touch screen's own keyboard gives a page the letters, but no keys."""
        for letter in text:
            (self.page.keyboard.insert_text if self.device == "touch" else self.page.keyboard.type)(letter)

    def wait(self):
        """The page's clock stands still, and is moved on only here, once no request is under way."""
        while True:
            self.page.wait_for_selector(IDLE)
            if self.page.get_attribute("body", "data-busy") is None:
                return
            self.pause(1000)

    def pause(self, milliseconds):
        self.page.clock.run_for(milliseconds)

    def type(self, text, milliseconds_apart):
        for letter in text:
            self.page.keyboard.type(letter)
            self.pause(milliseconds_apart)

    def lose_next_reply(self):
        """The next save reaches the server, and its answer never comes back. It is left in `lost`."""
        self.page.evaluate("""() => {
            const send = (window.realFetch ??= fetch);
            window.fetch = async (path, options) => {
                const response = await send(path, options);
                if (options.method !== "POST") return response;
                [window.fetch, window.lost] = [send, JSON.parse(options.body)];
                throw new TypeError("Failed to fetch");
            };
        }""")

    def button(self, name):
        return self.page.get_by_role("button", name=re.compile(f"^{name}"))

    def control(self, action):
        return self.page.locator(f"[data-action='{action}']:visible").first

    def click(self, *actions, times=1):
        for action in actions:
            box = self.control(action).bounding_box()
            x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
            # As slowly as a person, so that the page has changed before a second click.
            self.page.mouse.move(x, y)
            for count in range(1, times + 1):
                self.page.mouse.down(click_count=count)
                self.page.mouse.up(click_count=count)
                self.wait()

    def write(self, key, text):
        self.press(key)
        self.page.keyboard.insert_text(text)
        self.press("Escape" if key == "n" else "Enter")

    def sign_in(self, name=None):
        self.page.wait_for_selector("#sign-in[open]")
        if name:
            self.page.keyboard.insert_text(name)
        self.use(self.button("Start"))
        self.wait_for_case()

    def wait_for_case(self):
        self.page.wait_for_selector("body:not([data-mode=loading])")
        self.wait()

    def close_help(self):
        self.page.wait_for_selector("#help[open]")
        self.use(self.page.locator("#help button"))

    def save(self, path):
        button = self.page.locator("[data-action=download], [data-action=save]")
        if self.page.context.browser.browser_type.name == "firefox":
            return self._catch_download(path, button)
        with self.page.expect_download() as download:
            self.use(button)
        download.value.save_as(path)
        return download.value.suggested_filename

    def _catch_download(self, path, button):
        """Playwright hears of no download in Firefox, so the file is taken on its way there."""
        self.page.evaluate("""() => {
            const [blobs, address] = [new Map(), URL.createObjectURL];
            URL.createObjectURL = (blob) => [...blobs.set(address(blob), blob).keys()].at(-1);
            window.saved = new Promise((resolve) => (HTMLAnchorElement.prototype.click = async function () {
                resolve([this.download, [...new Uint8Array(await blobs.get(this.href).arrayBuffer())]]);
            }));
        }""")
        self.use(button)
        name, content = self.page.evaluate("window.saved")
        path.write_bytes(bytes(content))
        return name

    def text(self, element):
        return self.page.text_content(f"#{element}")

    def fits(self):
        return self.page.locator("aside").evaluate("aside => aside.scrollHeight <= aside.clientHeight")

    def grey_at_centre(self):
        png = self.page.screenshot(clip={"x": 450, "y": 300, "width": 4, "height": 4})
        return cv2.imdecode(np.frombuffer(png, np.uint8), cv2.IMREAD_GRAYSCALE).mean()
