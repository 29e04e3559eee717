import doctest
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page):
    options = {"module_relative": False, "optionflags": doctest.NORMALIZE_WHITESPACE}
    assert doctest.testfile(str(page), encoding="utf-8", **options).failed == 0
    for target in re.findall(r"\]\((?!https://)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
