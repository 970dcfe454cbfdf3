"""Chromium, driven by mouse and keyboard."""

import urllib.parse

from selenium import webdriver
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By

from .paths import CHROMIUM_FLAGS


class Browser(webdriver.Chrome):
    def __init__(self):
        options = webdriver.ChromeOptions()
        for flag in (*CHROMIUM_FLAGS, "--disable-dev-shm-usage"):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        super().__init__(options=options, service=Service("/usr/bin/chromedriver"))

    def show(self, path, fragment="", width=1200, theme="light"):
        self.get("about:blank")
        self.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": 800, "deviceScaleFactor": 1, "mobile": False})
        self.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": theme}]})
        self.get(path.as_uri() + fragment)

    def settle(self):
        """The page is drawn again in a task of its own, after its address has changed."""
        self.execute_async_script("requestAnimationFrame(() => setTimeout(arguments[0]))")

    def all(self, selector, section=None):
        within = self if section is None else self.find_element(
            By.XPATH, f"//section[starts-with(h2, '{section}')]")
        return within.find_elements(By.CSS_SELECTOR, selector)

    def texts(self, selector, section=None):
        return [element.text for element in self.all(selector, section)]

    def text(self):
        return self.texts("body")[0]

    def point_at(self, element):
        self.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        return webdriver.ActionChains(self, duration=0).move_to_element(element)

    def click(self, text, section=None, selector="a, button"):
        element = next(each for each in self.all(selector, section) if each.text == text)
        self.point_at(element).click().perform()
        self.settle()

    def press(self, *keys):
        webdriver.ActionChains(self).send_keys(*keys).perform()
        self.settle()

    def filters(self):
        return dict(urllib.parse.parse_qsl(urllib.parse.urlsplit(self.current_url).fragment))

    def errors(self):
        return [line["message"] for line in self.get_log("browser") if line["level"] == "SEVERE"]
