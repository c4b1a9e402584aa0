"""The site builds without a warning, links only to what exists, and needs no network."""

import inspect
import json
import re
import subprocess
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest

import superseg_nb

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parents[1]
SITE = ROOT / "_docs"


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.ids, self.links, self.fetched = set(), [], []
        self.html = path.read_text(encoding="utf-8")
        self.feed(self.html)

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.ids.add(attributes.get("id"))
        if address := attributes.get("href") or attributes.get("src"):
            self.links.append(urlsplit(address))
            self.fetched += [] if tag == "a" else [urlsplit(address)]


@pytest.fixture(scope="module")
def log():
    build = subprocess.run([ROOT / "scripts/build_docs"], capture_output=True, text=True)
    assert build.returncode == 0, build.stderr
    return build.stdout + build.stderr


@pytest.fixture(scope="module")
def pages(log):
    return {path: Page(path) for path in SITE.rglob("*.html")}


def test_quarto_gives_no_warning(log):
    assert re.findall(r".*WARN.*", log) == []


def test_every_notebook_and_page_is_in_the_sidebar_and_the_search(pages):
    sources = [*ROOT.glob("nbs/*/**/[0-9]*.ipynb"), *ROOT.glob("docs/*.md")]
    wanted = {path.relative_to(ROOT).with_suffix(".html").as_posix() for path in sources}
    assert wanted <= {link.path.removeprefix("./") for link in pages[SITE / "index.html"].links}
    index = json.loads((SITE / "search.json").read_text(encoding="utf-8"))
    assert wanted <= {entry["href"].partition("#")[0] for entry in index}


def test_links_and_anchors_lead_somewhere(pages):
    broken = []
    for path, page in pages.items():
        for link in (link for link in page.links if not link.scheme and not link.netloc):
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            anchored = target not in pages or unquote(link.fragment) in pages[target].ids | {""}
            if not (target.exists() and anchored):
                broken.append(f"{path.relative_to(SITE)}: {link.geturl()}")
    assert broken == []


def test_nothing_is_fetched_and_all_maths_is_typeset(pages):
    assert [link.geturl() for page in pages.values() for link in page.fetched if link.netloc] == []
    styles = [path.read_text(encoding="utf-8") for path in SITE.rglob("*.css")]
    assert not any(re.search(r"(@import|url\()\s*['\"]?https?:", style) for style in styles)
    assert [path.name for path, page in pages.items() if '<span class="math' in page.html] == []
    assert any("<math" in page.html for page in pages.values())


def test_no_page_shows_a_stray_message(pages):
    stray = re.compile(r"cell-output-(stderr|error)")
    assert [path.name for path, page in pages.items() if stray.search(page.html)] == []


def test_every_public_name_is_documented(pages):
    for name in superseg_nb.__all__:
        assert inspect.getdoc(getattr(superseg_nb, name))
        assert name.lower() in pages[SITE / "reference/interface.html"].ids
