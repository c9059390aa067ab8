"""A report as a browser would parse it."""

import re

from lxml import html

from corpusmill.core.steps.step import Results
from corpusmill.report.page import render


def text(element):
    return " ".join(element.text_content().split())


def fields(element):
    return {text(name): text(name.getnext()) for name in element.xpath(".//dt")}


def cpu_seconds(cost):
    minutes, seconds = re.search(r"(?:(\d+)m)?([\d.]+)s (?:of )?CPU", cost).groups()
    return 60 * int(minutes or 0) + float(seconds)


def has_class(name):
    return f"contains(concat(' ', @class, ' '), ' {name} ')"


class Page:
    def __init__(self, source):
        self.source, self.root = source, html.fromstring(source)

    @classmethod
    def written(cls, results):
        return cls((results / "report.html").read_text(encoding="utf-8"))

    @classmethod
    def of(cls, results):
        return cls(render(Results(results), "state"))

    def find(self, path):
        return self.root.xpath(path)

    def texts(self, path):
        return list(map(text, self.find(path)))

    def rows(self, section):
        rows = self.find(f"//section[@id='{section}']//tbody/tr[td][not({has_class('narrow')})]")
        return [list(map(text, row)) for row in rows]

    @property
    def summary(self):
        return self.texts("//p[@class='summary']")[0]
