# SPDX-License-Identifier: MIT
"""The page of rsnpu run --report, in a real browser."""
import re
import shutil
import tempfile
import unittest
from pathlib import Path

import harness
from browser import Browser
from cli_support import DIGITS, CliCase

MEASURE_SCRIPT = Path(__file__).with_name("measure-page.js").read_text()
TEXT_CONTRAST = 4.5  # WCAG 2, level AA
BAR_CONTRAST = 2
DESKTOP_WIDTH, PHONE_WIDTH = 1100, 380
MARKUP_NAME = "'\"><img src=x>&lt;"


def compute_luminance(colour):
    levels = [int(level) / 255 for level in re.findall(r"\d+", colour)]
    linear = [level / 12.92 if level <= 0.04045
              else ((level + 0.055) / 1.055) ** 2.4 for level in levels]
    return 0.2126 * linear[0] + 0.7152 * linear[1] + 0.0722 * linear[2]


def compute_contrast(*colours):
    dark, light = sorted(map(compute_luminance, colours))
    return (light + 0.05) / (dark + 0.05)


def parse_tooltip_value(tooltip):
    return int(re.search(r": ([\d,]+)", tooltip)[1].replace(",", ""))


def sum_bar_values(rows):
    return sum(parse_tooltip_value(tooltip) for row in rows
               for tooltip, _ in row["bars"])


class Profile(CliCase):
    def setUp(self):
        super().setUp()
        self.path = self.scratch / "profile.html"

    def run_model(self, *extra_args, model=DIGITS):
        return self.run_json("run", model, "-b", "engine", "--random", 1,
                             *extra_args)

    def start_browser(self):
        if not shutil.which("chromium"):
            raise unittest.SkipTest("no chromium: scripts/packages.sh browser")
        profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        self.addCleanup(profile.cleanup)
        self.browser = Browser("chromium", profile.name)
        self.addCleanup(self.browser.close)

    def measure_page(self, scheme="light", width=DESKTOP_WIDTH):
        self.browser.open_page(self.path, scheme, width)
        page = self.browser.evaluate_script(MEASURE_SCRIPT)
        self.assertEqual([request["request"]["url"] for request in
                          self.browser.get_events("Network.requestWillBeSent")],
                         [self.path.as_uri()])
        self.assertEqual(self.browser.get_events("Log.entryAdded"), [])
        return page

    def check_metrics(self, page, counters):
        charts = page["charts"]
        self.assertEqual(sum_bar_values(charts["Cycles per layer"]),
                         counters["active_cycles"])
        self.assertEqual(sum_bar_values(charts["Traffic"]), counters[
            "dma_read_bytes"] + counters["dma_write_bytes"])
        self.assertEqual(sum(parse_tooltip_value(row["bars"][0][0])
                             for row in charts["MAC use"]),
                         counters["useful_macs"])
        bars = [bar for row in charts["Cycles per layer"]
                for bar in row["bars"]]
        self.assertLessEqual({"gather", "pack", "multiply", "drain", "store"},
                             {tooltip.split(":")[0] for tooltip, _ in bars})
        scale = sum(width for _, width in bars) / counters["active_cycles"]
        for tooltip, width in bars:
            self.assertAlmostEqual(width, parse_tooltip_value(tooltip) * scale,
                                   delta=0.1)
        for row in charts["Under each memory timing"]:
            run = self.run_model("--memory", row["label"].split()[0])
            self.assertEqual(sum_bar_values([row]), run["cycles"])
        self.assertEqual(len(charts["Under each memory timing"]), 4)
        self.assertGreaterEqual(page["tensors"], 7)

    def check_legibility(self, page, dark):
        self.assertEqual(compute_luminance(page["background"]) < 0.5, dark)
        for colours, min_contrast in (("text_colours", TEXT_CONTRAST),
                                      ("bar_colours", BAR_CONTRAST)):
            for colour in set(page[colours]):
                self.assertGreater(compute_contrast(colour, page["background"]),
                                   min_contrast, colour)
        self.assertEqual(page["misplaced"], [])
        self.assertFalse(page["scrolls"])

    def write_model_with_markup(self):
        """Copy the demo model, with markup in its file and tensor names."""
        data = DIGITS.read_bytes()
        name = re.search(rb"digits_1/pool_1/MaxPool2d", data)[0]
        return self.write_file(MARKUP_NAME, data.replace(
            name, MARKUP_NAME.encode().ljust(len(name))))

    def test_rendered_page_is_correct_and_legible(self):
        self.start_browser()
        run = self.run_model("--report", self.path, "--memory", "sram",
                             model=self.write_model_with_markup())
        page = self.measure_page()
        self.check_metrics(page, run["counters"])
        self.assertGreater(page["text"].count(MARKUP_NAME), 2)
        self.assertFalse({"img", "script", "link"} & set(page["tags"]))
        self.check_legibility(page, dark=False)
        self.check_legibility(self.measure_page("dark"), dark=True)
        self.check_legibility(self.measure_page("dark", PHONE_WIDTH), dark=True)

    def test_page_describes_the_run(self):
        run = self.run_model("--report", self.path, "--arena", "sram")
        for fragment in (f"{run['cycles']:,} cycles", "counters equal",
                         "in sram", "soc (this run)"):
            self.assertIn(fragment, self.path.read_text())


harness.main()
