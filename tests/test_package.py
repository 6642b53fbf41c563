import os
import re
import subprocess
import sys
import tomllib

from tests.support import REPOSITORY

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]


def test_the_wheel_lists_every_package():
    listed = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["tool"]["setuptools"]["packages"]
    source = REPOSITORY / "builder"
    found = {".".join(path.parent.relative_to(source).parts) for path in source.rglob("__init__.py")}
    assert set(listed) == found | {"spokenbias.protocol", "spokenbias.templates"}


def loaded_by(module):
    program = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True)
    return set(loaded.stdout.split())


def test_help_loads_no_heavy_library():
    assert not {"numpy", "pandas", "pydantic", "torch"} & loaded_by("spokenbias.cli")


def test_no_trial_waits_for_pandas():
    assert "pandas" not in loaded_by("spokenbias.evaluate.runner")


def test_importing_changes_no_environment_variable():
    program = (
        "import os; before = dict(os.environ); import spokenbias.api, spokenbias.cli; "
        "print(*sorted(os.environ.items() ^ before.items()))"
    )
    plain = {
        name: value for name, value in os.environ.items() if not name.startswith(("ORT", "ONEDNN", "LRU"))
    }
    changed = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True, env=plain)
    assert changed.stdout.split() == []


def test_the_readme_leads_to_every_page_and_every_link_leads_somewhere():
    reached = set()
    for page in PAGES:
        for target, heading in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = (page.parent / target).resolve() if target else page
            assert path.exists(), f"{page.name} links to {target}"
            if heading:
                headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE)
                anchors = {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}
                assert heading in anchors, f"{page.name} links to {target}#{heading}"
            if page == PAGES[0]:
                reached.add(path)
    assert reached >= {page.resolve() for page in PAGES[1:]}
