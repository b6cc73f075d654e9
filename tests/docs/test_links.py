import pytest
from pages import PAGES, ROOT, anchors, links, name_of


def resolves(link, page):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_relative_links_resolve(page):
    relative = [link for link in links(page) if "://" not in link]
    assert [link for link in relative if not resolves(link, page)] == []


def test_the_index_links_to_every_page():
    linked = {link.partition("#")[0] for link in links(ROOT / "docs" / "README.md")}
    assert {page.name for page in ROOT.glob("docs/*.md")} - linked == {"README.md"}


def test_a_broken_link_is_found(tmp_path):
    page = tmp_path / "page.md"
    page.write_text("# A `--flag`, twice\n\n[a](#a---flag-twice) [b](page.md#b) [c](gone.md)\n")
    assert [resolves(link, page) for link in links(page)] == [True, False, False]
