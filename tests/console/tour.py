"""Uses every view of the console in headless Chromium, and fails on any error in its log.

Usage: tour.py URL FOLDER TOKEN

FOLDER has classes/, with one folder a class, deep.tif and mosaic.png. The server has a collection
"land" of one scene's tiles. With WEFT_SCREENSHOTS set, each view is saved in that folder.
"""

import os
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.common.utils import is_connectable
from selenium.webdriver.support.ui import Select, WebDriverWait

MARKUP = "<img src=x onerror=alert(1)>"
SEND_FILE = """
const [type, bytes] = arguments, transfer = new DataTransfer();
transfer.items.add(new File([new Uint8Array(bytes)], type + ".png"));
dispatchEvent(type === "paste" ? new ClipboardEvent(type, {clipboardData: transfer})
                               : new DragEvent(type, {dataTransfer: transfer}));
"""


class LoopbackService(Service):
    """Selenium's own asks for "localhost", which a bare root without /etc/hosts cannot resolve."""

    @property
    def service_url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def is_connectable(self) -> bool:
        return bool(is_connectable(self.port, "127.0.0.1"))


class Browser:
    def __init__(self) -> None:
        options = webdriver.ChromeOptions()
        for flag in (
            "headless disable-gpu disable-quic no-first-run disable-background-networking "
            "disable-component-update disable-sync no-proxy-server remote-debugging-pipe "
            "window-size=1360,1000"
        ).split():
            options.add_argument(f"--{flag}")
        # Nothing but the server is looked up.
        options.add_argument("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1")
        if os.geteuid() == 0:
            options.add_argument("--no-sandbox")
        options.ignore_local_proxy_environment_variables()
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        service = LoopbackService(shutil.which("chromedriver"))
        self.driver = webdriver.Chrome(service=service, options=options)

    def wait(self, condition: Callable[[], Any]) -> Any:
        # While a view is drawn again, what a condition looks at may be stale or missing.
        waiter = WebDriverWait(self.driver, 120, 0.03, [StaleElementReferenceException, IndexError])
        return waiter.until(lambda _: condition())

    def all(self, selector: str) -> list[Any]:
        return list(self.driver.find_elements("css selector", selector))

    def one(self, selector: str) -> Any:
        return self.wait(lambda: self.all(selector))[0]

    def texts(self, selector: str) -> list[str]:
        script = "return [...document.querySelectorAll(arguments[0])].map(one => one.textContent)"
        return list(self.driver.execute_script(script, selector))

    def see(self, text: str) -> None:
        self.wait(lambda: text in self.texts("body")[0])

    def settle(self) -> None:
        self.wait(lambda: not self.all("[aria-busy=true]"))

    def press(self, label: str) -> None:
        self.wait(lambda: [one for one in self.all("button") if one.text == label])[0].click()

    def visit(self, view: str) -> None:
        self.one(f"nav a[href^='#/{view}']").click()
        self.wait(lambda: self.driver.title.lower().startswith(view) and self.all("h1"))

    def type(self, name: str, text: str) -> None:
        self.one(f"[name={name}]").send_keys(Keys.CONTROL, "a", Keys.NULL, Keys.DELETE, text)

    def choose(self, path: Path) -> None:
        self.one("input[type=file]").send_keys(str(path))
        self.see(f"{path.name}, ")
        self.settle()

    def drag(self, start: tuple[float, float], end: tuple[float, float]) -> None:
        """Between two points of the picture, as shares of its size."""
        surface = self.one(".drawable")
        actions = webdriver.ActionChains(self.driver, duration=20)
        for (x, y), act in ((start, actions.click_and_hold), (end, actions.release)):
            width, height = surface.rect["width"], surface.rect["height"]
            actions.move_to_element_with_offset(surface, (x - 0.5) * width, (y - 0.5) * height)
            act()
        actions.perform()
        self.settle()

    def look(self, name: str) -> None:
        self.settle()
        assert not self.all("p.error"), self.texts("p.error")
        overflows = "return document.documentElement.scrollWidth > innerWidth"
        assert not self.driver.execute_script(overflows), f"{name} is wider than the window"
        if folder := os.environ.get("WEFT_SCREENSHOTS"):
            webdriver.ActionChains(self.driver).pause(0.4).perform()
            self.driver.save_screenshot(f"{folder}/{name}.png")

    def errors(self) -> list[str]:
        """Those logged since the last call, with warnings."""
        log = self.driver.get_log("browser")
        return [entry["message"] for entry in log if entry["level"] in ("WARNING", "SEVERE")]

    def requests(self, method: str) -> int:
        script = "return performance.getEntriesByType('resource').map(entry => entry.name)"
        return sum(name.endswith(method) for name in self.driver.execute_script(script))


def sign_in(page: Browser, url: str, token: str) -> None:
    page.driver.get(url)
    page.type("token", token + Keys.ENTER)
    page.see("New collection")
    errors = page.errors()
    assert all("401" in message for message in errors), errors


def ingest_and_browse(page: Browser, folder: Path, classes: list[str], count: int) -> None:
    page.look("collections")
    page.type("name", "samples" + Keys.ENTER)
    page.see("Drop images here")
    page.look("empty")
    (folder / "classes" / classes[0] / "broken.png").write_text("not a picture")
    (folder / "classes" / "notes.txt").write_text("not meant as one")
    page.one("[name=folder]").send_keys(str(folder / "classes"))
    page.see(f"{count} stored, 0 updated, 0 unchanged, 1 failed; skipped 1")
    assert "broken.png" in page.texts(".errors li")[0]
    page.one(".card img[src]")
    page.look("browse")
    assert 0 < page.requests("GetItem") <= len(page.all(".card")) < count

    first = page.texts(".id")
    page.press("Next →")
    page.wait(lambda: page.texts(".id")[0] > first[-1])
    page.one(".card input").send_keys(Keys.CONTROL, "a", Keys.NULL, MARKUP, Keys.ENTER)
    page.see(f"{MARKUP} (1)")
    Select(page.one("[name=label]")).select_by_value(f"={MARKUP}")
    page.wait(lambda: len(page.all(".card")) == 1)
    page.one(".card a").click()
    page.see(f"1. {MARKUP}")
    assert not page.all("img[src=x]")


def search(page: Browser, folder: Path, classes: list[str]) -> None:
    def best() -> str:
        return page.texts(".card strong")[0].removeprefix("1. ")

    before = page.texts(".id")
    page.all(".card .bad")[1].click()
    page.all(".card .good")[-1].send_keys(Keys.SPACE)
    page.press("Search again")
    page.settle()
    after = page.texts(".id")
    assert before[1] not in after and before[-1] in after[:2]
    page.one("[name=rerank]").click()
    page.look("feedback")
    shared = page.texts(".id")
    page.driver.refresh()
    page.wait(lambda: page.texts(".id") == shared)

    page.choose(folder / "deep.tif")
    assert best() == classes[0]
    page.choose(folder / "mosaic.png")
    for label, left in zip(classes, (0.03, 0.53), strict=False):
        page.drag((left, 0.05), (left + 0.44, 0.95))
        assert best() == label
    page.look("search")
    page.type("where", f"label={classes[2]}" + Keys.ENTER)
    page.wait(lambda: best() == classes[2])
    page.type("where", "label" + Keys.ENTER)
    page.see("is not KEY=VALUE")
    page.type("where", "")
    for event, label in zip(("paste", "drop"), classes[1:], strict=False):
        sample = sorted((folder / "classes" / label).iterdir())[-1]
        page.driver.execute_script(SEND_FILE, event, list(sample.read_bytes()))
        page.see(f"{event}.png")
        page.wait(lambda: best() == label)  # noqa: B023 (it is called at once)


def analyse(page: Browser, folder: Path, classes: list[str]) -> None:
    page.visit("classify")
    page.choose(folder / "deep.tif")
    page.see(f"{classes[0]}, with ")
    page.look("classify")
    page.visit("evaluate")
    page.press("Evaluate")
    page.see("ANMRR")
    assert len(page.all("img.plot")) == 2
    page.look("evaluate")
    page.visit("inspect")
    page.choose(folder / "deep.tif")
    assert len(page.all("img.picture")) == 5
    page.look("inspect")


def segment_and_synthesise(page: Browser, folder: Path) -> None:
    page.visit("segment")
    page.choose(folder / "mosaic.png")
    page.drag((0.1, 0.2), (0.35, 0.8))
    page.all("button.swatch")[2].click()
    page.drag((0.65, 0.2), (0.9, 0.8))
    page.press("Segment")
    shares = page.wait(lambda: page.texts(".legend .soft"))
    assert len(shares) == 2 and all(40 < float(share[:-2]) < 60 for share in shares), shares
    page.look("segment")

    page.visit("synthesize")
    page.choose(folder / "deep.tif")
    for side in ("width", "height"):
        page.type(side, "4096")
    page.press("Synthesize")
    page.see("Synthesising: ")
    page.press("Cancel")
    page.see("Cancelled.")
    page.type("width", "800")
    page.type("height", "500" + Keys.ENTER)
    page.wait(lambda: page.one("img.picture").get_property("naturalWidth") == 800)
    page.look("synthesize")


def scenes_themes_and_a_narrow_window(page: Browser, folder: Path) -> None:
    page.one("#theme").click()
    page.visit("search")
    Select(page.one("#collection")).select_by_value("land")
    page.wait(lambda: "c=land" in page.driver.current_url and page.all(".drop"))
    page.type("k", "6")
    page.choose(folder / "deep.tif")
    assert len(page.all("section .canvas rect")) == 6
    page.look("scene-dark")
    page.driver.set_window_size(390, 900)
    page.look("narrow-search")
    for view in ("collections", "browse", "evaluate", "segment"):
        page.visit(view)
        page.look(f"narrow-{view}")


def main(url: str, folder: Path, token: str) -> None:
    classes = sorted(path.name for path in (folder / "classes").iterdir())
    count = len(list(folder.glob("classes/*/*")))
    page = Browser()
    try:
        sign_in(page, url, token)
        ingest_and_browse(page, folder, classes, count)
        search(page, folder, classes)
        analyse(page, folder, classes)
        segment_and_synthesise(page, folder)
        scenes_themes_and_a_narrow_window(page, folder)
    finally:
        errors = page.errors()
        print(page.texts("main"), errors)
        page.driver.quit()
    assert not errors


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]), sys.argv[3])
