"""A command's flags, from the options class that its API function also uses."""

import functools
import inspect
from collections.abc import Callable, Collection, Sequence
from typing import Annotated, Any, get_args

import typer

from spokenbias.core.errors import InputError
from spokenbias.core.keywords import OptionField, from_keywords, options_of

Command = Callable[..., None]


def with_flags(without: Collection[str] = ()) -> Callable[[Command], Command]:
    """Replace a command's parameter `options` with a flag for each `Flag` field of its class.

    `without` names the fields, nested options included, that this command has no use for.
    """

    def decorate(command: Command) -> Command:
        own = dict(inspect.signature(command).parameters)
        kind = own.pop("options").annotation
        flags: dict[str, inspect.Parameter] = {}
        for option in options_of(kind, without):
            if option.flag and option.name not in own:
                flags.setdefault(option.name, _parameter(option))

        @functools.wraps(command)
        def run(**given: Any) -> None:
            options = from_keywords(kind, {name: given.pop(name) for name in flags}, without)
            command(**given, options=options)

        parameters = [*own.values(), *flags.values()]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        return run

    return decorate


def _parameter(option: OptionField) -> inspect.Parameter:
    assert option.flag
    flag, kind, default = option.flag, option.kinds[0], option.default
    name, shown = flag.name or option.spelling, True
    if option.repeats:
        element = get_args(kind)[0]
        kind = list[(get_args(element) or (element,))[0]]  # type: ignore[misc]
        default, shown = list(default or ()) or None, bool(default)
    elif default is True and "/" not in name:
        name = f"{name}/--no-{name[2:]}"
    described = typer.Option(
        name, help=flag.help, metavar=flag.metavar, rich_help_panel=flag.panel, show_default=shown
    )
    annotation = Annotated[kind | None, described]  # type: ignore[valid-type]
    return inspect.Parameter(
        option.name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


def refuse_repeats(command: Any, arguments: Sequence[str]) -> None:
    """The parser would keep the last value of a repeated option, and drop the others in silence."""
    words = iter(arguments)
    given: dict[str, str] = {}
    for word in words:
        if word == "--":
            return
        command = getattr(command, "commands", {}).get(word, command)
        spelling, equals, value = word.partition("=")
        for option in command.params:
            if spelling.startswith("-") and spelling in (*option.opts, *option.secondary_opts):
                value = spelling if option.is_flag else value if equals else next(words, "")
                if not option.multiple and given.setdefault(option.name, value) != value:
                    raise InputError(f"{option.opts[0]} takes one value, and is given more than one.")
