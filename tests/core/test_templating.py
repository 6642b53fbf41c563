import pytest

from spokenbias.core.errors import InputError, require
from spokenbias.core.files import read_toml
from spokenbias.core.templating import render, shipped_or_file


def test_values_are_never_read_as_template_code():
    assert render("Say {{ text }}", "prompt", text="{{ 7 * 7 }}") == "Say {{ 7 * 7 }}"


@pytest.mark.parametrize(
    "template", ["{{ text.__class__.__mro__ }}", "{{ txet }}", "{% if", "{% include 'x' %}"]
)
def test_an_unsafe_or_broken_template_is_refused_by_name(template):
    with pytest.raises(InputError, match=r"mine\.jinja"):
        render(template, "mine.jinja", text="")


def test_a_misspelt_shipped_name_gets_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'gender'"):
        shipped_or_file("recipe", "gendr", "recipes")


def test_a_missing_extra_gives_its_install_command():
    with pytest.raises(InputError, match=r'pip install "\.\[piper\]"'):
        require("no_such_module", "piper")


def test_a_missing_extra_names_its_packages_for_installs_without_the_source():
    with pytest.raises(InputError, match=r"Without that folder: pip install 'torch\S+' .* 'piper-tts\S+'$"):
        require("not_a_module", "demo")


def test_a_name_without_its_ending_is_pointed_to_the_file(tmp_path):
    (tmp_path / "mine.toml").touch()
    with pytest.raises(InputError, match=r"Did you mean the file .*mine\.toml"):
        shipped_or_file("recipe", tmp_path / "mine", "recipes")


def test_a_windows_path_in_toml_gets_advice(tmp_path):
    (tmp_path / "mine.toml").write_text(r'path = "C:\Users\ann"')
    with pytest.raises(InputError, match="single quotes"):
        read_toml(tmp_path / "mine.toml")
