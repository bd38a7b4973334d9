"""The pages in Chromium and Firefox, worked with a mouse, keys and fingers as a user would."""

import math
import os
import shutil
import unittest
from pathlib import Path

from selenium import webdriver
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.common.actions.wheel_input import ScrollOrigin
from selenium.webdriver.support.ui import WebDriverWait

from tables import HOSTILE

os.environ.update(SE_OFFLINE="true", SE_AVOID_STATS="true")

# The mean place of the pixels in the first body's blue, from the canvas's middle, and their count.
BLUE = """const canvas = document.querySelector("canvas");
const { data, width, height } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
let [x, y, count] = [0, 0, 0];
for (let k = 0; k < data.length; k += 4) {
  if (data[k + 3] > 100 && data[k + 2] - data[k] > 90) [x, y, count] = [x + (k / 4) % width, y + k / 4 / width, count + 1];
}
return [(x / count - width / 2) / devicePixelRatio, (y / count - height / 2) / devicePixelRatio, count];"""


def chromium(phone=False):
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in ("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking",
                 "disable-component-update", "disable-sync", "window-size=1000,2200"):
        options.add_argument(f"--{flag}")
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")  # Chromium does not start as root without it.
    if phone:
        options.add_experimental_option("mobileEmulation", {"deviceMetrics": {"width": 320, "height": 568, "pixelRatio": 2}})
    return webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver")))


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr") or shutil.which("firefox")
    for flag in "--headless", "--width=1000", "--height=2200":
        options.add_argument(flag)
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))


class Visitor:
    @classmethod
    def setUpClass(cls):
        cls.browser = cls.start()
        cls.addClassCleanup(cls.browser.quit)

    def visit(self, page, address="#t=0"):
        self.browser.get("about:blank")
        self.browser.get(Path(page).resolve().as_uri() + address)
        # Firefox shows a driver only the members of `window`.
        self.value("void (document.body.appendChild(document.createElement('script')).text = 'Object.assign(window, { scenes, plots })')")

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def value(self, expression):
        return self.browser.execute_script(f"return {expression}")

    def soon(self, condition):
        return WebDriverWait(self.browser, 20, 0.02).until(lambda _: condition())

    def blue(self):
        return self.browser.execute_script(BLUE)

    def ticks(self):
        return self.value("[...document.querySelector('.axes').querySelectorAll('text')].map((t) => t.textContent)")


class AtADesk(Visitor):
    def act(self):
        return ActionChains(self.browser, duration=0)

    def wheel(self, element, pixels, x=0, y=0):
        self.act().scroll_from_origin(ScrollOrigin.from_element(element, x, y), 0, pixels).perform()

    def test_text_stays_text(self):
        self.visit("page.html")
        self.assertEqual([self.browser.title, self.find("h1").text, self.find("td").text], [HOSTILE] * 3)
        self.act().move_to_element(self.find(".cursor")).perform()
        self.assertEqual(self.find("#tip").text, f"{HOSTILE}\ntime = 0 s\n{HOSTILE} = -1 {HOSTILE}")
        self.wheel(self.find(".plot svg"), -200)
        self.soon(self.find(".plot .reset").is_displayed)
        self.assertIn(f"{HOSTILE} ({HOSTILE})", self.ticks())
        self.assertEqual(self.value("document.images.length"), 0)

    def test_the_address_sets_the_time(self):
        self.visit("page.html")
        first = self.blue()[0]
        places = []
        for address, clock in ("#t=2.5", "2.5 s"), ("#t=99", "10 s"), ("#t=-1", "0 s"):
            self.browser.execute_script(f"location.hash = '{address}'")
            self.soon(lambda: self.find("#clock").text == clock)
            places.append(self.blue()[0])
        self.assertGreater(places[1] - first, 100)
        self.assertAlmostEqual(places[0], first + (places[1] - first) / 4, delta=2)
        self.visit("page.html", "#t=2")
        self.assertAlmostEqual(float(self.find(".cursor").get_dom_attribute("cx")), 72 + 0.2 * 390, delta=0.1)

    def test_playing_rests_on_the_last_frame_or_loops(self):
        self.visit("page.html", "#t=9.8")
        self.find("#play").click()
        self.soon(lambda: self.find("#clock").text == "10 s" and self.find("#play").text == "Play")
        self.find("#play").click()
        self.soon(lambda: 0 < float(self.find("#clock").text[:-2]) < 9)
        self.visit("page.html", "#t=9.8")
        self.find("#loop").click()
        self.find("#play").click()
        self.soon(lambda: float(self.find("#clock").text[:-2]) < 9)

    def test_a_scene_zooms_toward_the_pointer_and_moves_and_turns(self):
        self.visit("page.html", "#t=10")
        canvas = self.find("canvas")
        x, y, area = self.blue()
        self.wheel(canvas, -round(400 * math.log(2)), round(x), round(y))
        self.soon(lambda: self.blue()[2] > 3.5 * area)
        self.assertLess(math.dist(self.blue()[:2], (x, y)), 4)
        self.act().key_down(Keys.SHIFT).drag_and_drop_by_offset(canvas, -40, 10).key_up(Keys.SHIFT).perform()
        self.assertLess(math.dist(self.blue()[:2], (x - 40, y + 10)), 4)
        self.find(".scene .reset").click()
        self.assertEqual(self.blue(), [x, y, area])
        self.act().move_to_element_with_offset(canvas, -236, 0).click_and_hold().move_by_offset(471, 0).release().perform()
        self.assertAlmostEqual(self.blue()[0], -x, delta=5)

    def test_a_visitor_finds_the_way(self):
        self.visit("page.html")
        self.assertIn("Drag a 3D scene to turn it", self.find("#scene-hint").text)
        area = self.blue()[2]
        self.act().send_keys(Keys.TAB, Keys.TAB, "---").perform()
        self.assertEqual(self.browser.switch_to.active_element.tag_name, "canvas")
        self.assertAlmostEqual(self.blue()[2] / area, 0.8**6, delta=0.03)
        self.act().send_keys(" ").perform()
        self.assertEqual(self.find("#play").text, "Pause")
        self.find("nav a").click()
        self.soon(lambda: self.browser.title == "the index")

    def test_play_has_contrast(self):
        self.visit("page.html")
        color = self.value("getComputedStyle(document.getElementById('play')).backgroundColor.match(/\\d+/g)")
        luminance = sum(w * ((int(c) / 255 + 0.055) / 1.055) ** 2.4 for w, c in zip((0.2126, 0.7152, 0.0722), color))
        self.assertGreater(1.05 / (luminance + 0.05), 4.5)  # WCAG's least, for white text.

    def test_a_section_zooms_to_new_ticks_and_finer_points(self):
        # 300 x 300 points fill the unit square, of which a fifth are drawn at first.
        self.visit("section.html")
        plot = self.find(".plot svg")
        drawn = lambda: self.value("document.querySelector('.series path').getAttribute('d').split('M').length - 1")
        ends = lambda: self.value("[...plots[0].x.ends, ...plots[0].y.ends]")
        at_first = self.ticks(), drawn()
        self.assertEqual(at_first[1], 18_000)
        self.wheel(plot, -900)
        self.soon(lambda: drawn() < 2000)
        left, right, low, high = ends()
        self.assertAlmostEqual(drawn(), 299**2 * (right - left) * (high - low), delta=80)
        self.assertIn("0.44", self.ticks())
        self.act().drag_and_drop_by_offset(plot, -100, 0).perform()
        self.assertAlmostEqual((ends()[0] - left) / (right - left), 100 / (plot.size["width"] * 390 / 480), delta=0.01)
        self.act().double_click(plot).perform()
        self.assertEqual((self.ticks(), drawn()), at_first)

    def test_series_that_coincide_are_all_named_and_can_be_hidden(self):
        self.visit("twins.html", "#t=0.5")
        hover = lambda: self.act().move_to_element(self.find("h1")).move_to_element(self.find(".cursor")).perform()
        hover()
        self.assertEqual(self.find("#tip").text.split("\n")[::3], ["above", "below"])
        self.act().click(self.find(".entry[data-series='1'] text")).perform()
        self.assertEqual(self.value("[...document.querySelectorAll('.series')].map((s) => getComputedStyle(s).display)"), ["inline", "none", "inline"])
        hover()
        self.assertEqual(self.find("#tip").text.split("\n")[::3], ["below"])
        self.assertIn("covers only 0 s to 1 s", self.find("#scene-hint").text)

    def test_labels_do_not_overprint(self):
        self.visit("twins.html")
        boxes = self.value("[...document.querySelectorAll('.plot text')].map((t) => t.getBoundingClientRect())")
        self.assertEqual(self.value("scenes[0].written.length"), 4)
        for group in [[b["left"], b["top"] + 2, b["right"], b["bottom"] - 2] for b in boxes], self.value("scenes[0].written"):
            for k, a in enumerate(group):
                for b in group[:k]:
                    self.assertTrue(a[2] <= b[0] or b[2] <= a[0] or a[3] <= b[1] or b[3] <= a[1], (a, b))

    def test_a_crowd_with_an_escaper_shows_its_structure(self):
        self.assertNotIn("Thinned", Path("crowd.html").read_text(encoding="utf-8"))
        self.visit("crowd.html")
        self.assertGreater(self.blue()[2], 4000)
        each = self.browser.execute_script(
            "const start = performance.now(); for (let k = 0; k < 50; k++) scenes[0].show(k / 5);"
            "scenes[0].pen.getImageData(0, 0, 1, 1); return (performance.now() - start) / 50")
        print(f"{self.browser.name}, 1,000 bodies: {each:.1f} ms a frame")


class InChromium(AtADesk, unittest.TestCase):
    start = staticmethod(chromium)


class InFirefox(AtADesk, unittest.TestCase):
    start = staticmethod(firefox)


class OnAPhone(Visitor, unittest.TestCase):
    start = staticmethod(lambda: chromium(phone=True))

    def touch(self, selector, *strokes):
        """Each stroke is a finger's, from one offset from the element's middle to another."""
        x, y = self.value(f"(({{x, y, width, height}}) => [x + width / 2, y + height / 2])(document.querySelector('{selector}').getBoundingClientRect())")
        send = lambda kind, points: self.browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
        for k in range(9):
            points = [{"x": x + a + (c - a) * k / 8, "y": y + b + (d - b) * k / 8, "id": n} for n, (a, b, c, d) in enumerate(strokes)]
            send("touchMove" if k else "touchStart", points)
        send("touchEnd", [])

    def test_nothing_overflows_and_the_controls_are_in_view(self):
        for page in "page.html", "twins.html":
            self.visit(page)
            self.assertEqual(self.value("document.documentElement.scrollWidth"), 320)
            self.browser.execute_script("document.querySelector('canvas').scrollIntoView()")
            self.assertLessEqual(self.value("document.getElementById('controls').getBoundingClientRect().bottom"), 568)
            self.assertLessEqual(self.value("document.getElementById('loop').parentElement.getBoundingClientRect().right"), 320)

    def test_a_swipe_turns_sideways_and_scrolls_upward(self):
        self.visit("page.html")
        self.touch("canvas", (-60, 0, 60, 0))
        self.assertEqual(self.value("scrollY"), 0)
        yaw, pitch = self.value("[scenes[0].camera.yaw, scenes[0].camera.pitch]")
        self.assertAlmostEqual(yaw, 0.5 - 120 / 150, delta=0.15)
        self.touch("canvas", (0, 60, 0, -100))
        self.soon(lambda: self.value("scrollY") > 50)
        self.assertAlmostEqual(self.value("scenes[0].camera.pitch"), pitch, delta=0.15)

    def test_a_pinch_zooms_a_plot_and_a_reading_goes_away(self):
        self.visit("section.html")
        self.touch(".plot svg", (0, 0, 0, 0))
        self.assertTrue(self.find("#tip").is_displayed())
        self.soon(lambda: not self.find("#tip").is_displayed())
        self.touch(".plot svg", (-20, -10, -80, -40), (20, 10, 80, 40))
        left, right = self.value("plots[0].x.ends")
        self.assertAlmostEqual(1.08 / (right - left), 4, delta=0.6)
        self.assertEqual(self.value("visualViewport.scale"), 1)
