"""Reads what --report and --tensorboard write, with parsers that are not ours."""

import re
from html.parser import HTMLParser
from pathlib import Path

import pytest

# All that a page may hold. Anything else came from a user's text, or reaches for the network.
TAGS = (
    "html head meta title style body main h1 h2 h3 p pre code aside strong dl dt dd div table tr "
    "th td figure figcaption ul li i bdi span svg g path circle text"
)
ATTRIBUTES = (
    "lang charset http-equiv name content class style title viewbox role aria-label d x y cx cy r "
    "transform colspan"
)


class Element:
    def __init__(self, tag, attributes):
        self.tag = tag
        self.attributes = dict(attributes)
        self.children = []

    @property
    def text(self):
        return "".join(child if isinstance(child, str) else child.text for child in self.children)

    def all(self, tag):
        for child in self.children:
            if isinstance(child, Element):
                if child.tag == tag:
                    yield child
                yield from child.all(tag)

    def texts(self, tag):
        return [element.text for element in self.all(tag)]

    def figure(self, caption):
        (found,) = (each for each in self.all("figure") if each.texts("figcaption") == [caption])
        return found

    def lines(self):
        """Each series of a plot, as points in the picture."""
        groups = [each for each in self.all("g") if "series" in each.attributes.get("class", "")]
        paths = [next(group.all("path")).attributes["d"] for group in groups]
        return [
            [(float(x), float(y)) for x, y in re.findall(r"[ML]([\d.]+) ([\d.]+)", path)]
            for path in paths
        ]


class Parser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = [Element("", [])]

    def handle_starttag(self, tag, attributes):
        assert tag in TAGS.split()
        assert {name for name, _ in attributes} <= set(ATTRIBUTES.split())
        element = Element(tag, attributes)
        self.open[-1].children.append(element)
        if tag != "meta":
            self.open.append(element)

    def handle_endtag(self, tag):
        assert self.open.pop().tag == tag

    def handle_data(self, data):
        self.open[-1].children.append(data)


def read_page(source):
    """Fails unless it is valid UTF-8, well nested, and made of our own tags alone."""
    parser = Parser()
    parser.feed(source.read_text(encoding="utf-8") if isinstance(source, Path) else source)
    parser.close()
    (root,) = parser.open
    assert not re.search(r"url\(|@import", "".join(root.texts("style")))
    return root


class Run:
    def __init__(self, folder):
        module = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
        self.events = module.EventAccumulator(str(folder), {"scalars": 0, "tensors": 0}).Reload()
        self.tags = set(self.events.Tags()["scalars"])

    def scalars(self, tag):
        return {event.step: event.value for event in self.events.Scalars(tag)}

    def content(self, tag, plugin):
        assert self.events.SummaryMetadata(tag).plugin_data.plugin_name == plugin
        return self.events.Tensors(tag)[-1].tensor_proto.string_val[0]

    def notes(self):
        """As TensorBoard renders them."""
        from tensorboard.plugin_util import markdown_to_safe_html

        return read_page(markdown_to_safe_html(self.content("notes", "text")))

    def overlays(self):
        """The tags in each chart of the "Custom scalars" tab."""
        from tensorboard.plugins.custom_scalar import layout_pb2, metadata

        content = self.content(metadata.CONFIG_SUMMARY_TAG, metadata.PLUGIN_NAME)
        return {
            chart.title: {tag for tag in self.tags if re.match(chart.multiline.tag[0], tag)}
            for chart in layout_pb2.Layout.FromString(content).category[0].chart
        }
