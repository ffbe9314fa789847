"""A person at a browser, and a server in a thread for them to use."""

import re
import threading
from contextlib import contextmanager

import cv2
import numpy as np

from curate.web import server

SMALL_LAPTOP = {"width": 1280, "height": 620}
TABLET = {"width": 768, "height": 950}
PHONE = {"width": 390, "height": 700}
SMALL_PHONE = {"width": 320, "height": 568}
TOKEN = "secret"
# The hash of a style that Playwright adds for a screenshot in Firefox, and that the page's policy refuses.
SCREENSHOT_STYLE = "YjaKGiklmzC6wjXA513HAMmzus8VE61XCOT+SmwNZWA="
IDLE = "body:not([data-busy~=working], [data-busy~=pending])"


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

    def __init__(self, context, url):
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
        """The next save reaches the server, and its answer never comes back."""
        self.page.evaluate("""() => {
            const send = (window.realFetch ??= fetch);
            window.fetch = async (path, options) => {
                const response = await send(path, options);
                if (options.method !== "POST") return response;
                window.fetch = send;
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
        self.page.keyboard.press("Enter")
        self.wait_for_case()

    def wait_for_case(self):
        self.page.wait_for_selector("body:not([data-mode=loading])")
        self.wait()

    def close_help(self):
        self.page.wait_for_selector("#help[open]")
        self.press("Escape")

    def save(self, path):
        if self.page.context.browser.browser_type.name == "firefox":
            return self._catch_download(path)
        with self.page.expect_download() as download:
            self.press("s")
        download.value.save_as(path)
        return download.value.suggested_filename

    def _catch_download(self, path):
        """Playwright hears of no download in Firefox, so the file is taken on its way there."""
        self.page.evaluate("""() => {
            const [blobs, address] = [new Map(), URL.createObjectURL];
            URL.createObjectURL = (blob) => [...blobs.set(address(blob), blob).keys()].at(-1);
            window.saved = new Promise((resolve) => (HTMLAnchorElement.prototype.click = async function () {
                resolve([this.download, [...new Uint8Array(await blobs.get(this.href).arrayBuffer())]]);
            }));
        }""")
        self.press("s")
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
