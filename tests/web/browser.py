"""A headless Chromium, which can reach only loopback."""

import os
import shutil
from pathlib import Path

from nodes import until
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver import Chrome, ChromeOptions
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement

FLAGS = [
    "--headless=new",
    *(["--no-sandbox"] if os.geteuid() == 0 else []),  # The sandbox refuses root.
    "--disable-gpu",
    "--disable-quic",
    "--disable-dev-shm-usage",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-extensions",
    "--disable-sync",
    "--no-first-run",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
DESKTOP = (1280, 860)
PHONE = (390, 844)


class Browser:
    def __init__(self, folder: Path) -> None:
        self.downloads = folder / "downloads"
        options = ChromeOptions()
        for flag in [*FLAGS, f"--user-data-dir={folder}/profile"]:
            options.add_argument(flag)
        options.accept_insecure_certs = True
        options.add_experimental_option("prefs", {"download.default_directory": str(self.downloads)})
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        self.driver = Chrome(service=Service(shutil.which("chromedriver")), options=options)
        self.driver.execute_cdp_cmd("Emulation.setLocaleOverride", {"locale": "en-US"})
        self.look(DESKTOP, "light")

    def look(self, size: tuple[int, int], theme: str) -> None:
        metrics = {"width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": False}
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        media = {"features": [{"name": "prefers-color-scheme", "value": theme}]}
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", media)
        self.find(f"html[data-theme={theme}], html:not([data-theme])")

    def go(self, page: str) -> None:
        self.driver.execute_async_script(
            "location.hash = arguments[0]; requestAnimationFrame(() => setTimeout(arguments[1]))", f"#/{page}"
        )

    def all(self, selector: str) -> list[WebElement]:
        return list(self.driver.find_elements(By.CSS_SELECTOR, selector))

    def find(self, selector: str, text: str = "") -> WebElement:
        """Waits for such an element that shows `text`."""

        def probe() -> WebElement | None:
            try:
                return next((each for each in self.all(selector) if not text or text in each.text), None)
            except StaleElementReferenceException:
                return None

        return until(f"'{text}' in {selector}", probe)

    def drop(self, paths: list[Path]) -> None:
        """Drags files and folders onto the page, as from a file manager."""
        data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
        for kind in ["dragEnter", "dragOver", "drop"]:
            event = {"type": kind, "x": 600, "y": 300, "data": data}
            self.driver.execute_cdp_cmd("Input.dispatchDragEvent", event)

    def block(self, *patterns: str) -> None:
        """Makes the requests for these addresses fail, and no others."""
        self.driver.execute_cdp_cmd("Network.enable", {})
        self.driver.execute_cdp_cmd("Network.setBlockedURLs", {"urls": patterns})

    def press(self, *keys: str) -> None:
        self.driver.switch_to.active_element.send_keys(*keys)

    def complaints(self) -> list[str]:
        """Exceptions, and breaches of the content security policy, since the last call."""
        entries = self.driver.get_log("browser")
        severe = [each for each in entries if each["level"] == "SEVERE"]
        return [each["message"] for each in severe if each["source"] != "network"]

    def review(self, name: str) -> None:
        """Checks that the page fits in each look, and saves pictures in $TROUPE_SCREENSHOTS, if set."""
        fits = "const page = document.documentElement; return page.scrollWidth <= page.clientWidth"
        for size, theme in [(PHONE, "light"), (DESKTOP, "dark"), (DESKTOP, "light")]:
            self.look(size, theme)
            until(f"{name} to fit {size[0]} pixels", lambda: self.driver.execute_script(fits))
            if folder := os.environ.get("TROUPE_SCREENSHOTS"):
                self.driver.save_screenshot(f"{folder}/{name}-{size[0]}-{theme}.png")
