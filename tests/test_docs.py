import doctest
import re
from pathlib import Path

import pytest

import storylab as sl

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run_and_links_lead_somewhere(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    options = {"module_relative": False, "optionflags": doctest.NORMALIZE_WHITESPACE}
    assert doctest.testfile(str(page), encoding="utf-8", **options).failed == 0
    for target in re.findall(r"\]\((?!https://)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target


def test_the_api_page_lists_every_public_name_and_no_other():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    names = [name for row in re.findall(r"(?m)^\| `.*? \|", page) for name in row.split("`")[1::2]]
    packages = {"apps": sl.apps, "datasets": sl.datasets, "report": sl.report}
    inner = {f"{prefix}.{name}" for prefix, each in packages.items() for name in each.__all__}
    assert sorted(names) == sorted({*sl.__all__, *inner} - {*packages})
