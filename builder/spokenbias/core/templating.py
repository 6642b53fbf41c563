"""The shipped text that users copy and edit, and the filling of templates."""

from importlib.resources import files as package_files
from pathlib import Path

import jinja2

from spokenbias.core import sandbox
from spokenbias.core.errors import InputError, unknown_name

TEMPLATES = Path(str(package_files("spokenbias.templates")))


def shipped(folder: str, suffix: str = ".toml") -> dict[str, Path]:
    """The files of a folder under templates/, by name."""
    return {path.name.removesuffix(suffix): path for path in sorted((TEMPLATES / folder).glob(f"*{suffix}"))}


def shipped_or_file(kind: str, name: str | Path, folder: str, suffix: str = ".toml") -> Path:
    """The shipped file of this name, or else the user's file at this path."""
    names = shipped(folder, suffix)
    if str(name) in names:
        return names[str(name)]
    if Path(name).is_file():
        return Path(name)
    if Path(name).suffix:
        raise InputError(f"{name}: there is no such {kind} file.")
    if Path(f"{name}{suffix}").is_file():
        raise InputError(f"No {kind} ships as {str(name)!r}. Did you mean the file {name}{suffix}?")
    raise unknown_name(kind, str(name), names)


def render(template: str, where: object, /, **values: object) -> str:
    """Fill a prompt that a user may have written. `where` names it in an error."""
    try:
        return sandbox.fill(template, values).strip()
    except Exception as error:  # a template can call any method of its values, which may raise anything
        cause = str(error) or type(error).__name__
        raise InputError(f"{where}: the template can't be filled: {cause}") from error


def render_page(name: str, /, **values: object) -> str:
    """Fill one of our own HTML pages under templates/report, escaping every value."""
    pages = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES / "report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return pages.get_template(name).render(values)
