"""Our own engines, back ends, sources and suites by name, and those that other packages add."""

from collections.abc import Iterator, Mapping
from importlib.metadata import EntryPoint, entry_points
from typing import TypeVar

from spokenbias.core.errors import InputError, unknown_name

T = TypeVar("T")


class Registry(Mapping[str, T]):
    """Nothing is imported until it is named, so `values` and `items`, which load all, are for listings."""

    def __init__(self, kind: str, group: str, built_in: Mapping[str, str]) -> None:
        """`group` is that of the entry points, and `built_in` gives our own as "module:attribute"."""
        self._kind = kind
        self._group = group
        self._built_in = built_in
        self.loaded: dict[str, T] = {}

    def __getitem__(self, name: str) -> T:
        """Raises an InputError that offers the nearest name, and no KeyError."""
        if name not in self.loaded:
            ours = self._built_in.get(name)  # a plug-in can't take the place of one of ours
            self.loaded[name] = EntryPoint(name, ours, self._group).load() if ours else self._plug_in(name)
        return self.loaded[name]

    def __contains__(self, name: object) -> bool:
        return name in self.loaded or name in self._built_in or name in entry_points(group=self._group).names

    def __iter__(self) -> Iterator[str]:
        others = sorted(entry_points(group=self._group).names)
        return iter(dict.fromkeys([*self._built_in, *others, *self.loaded]))

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def unknown(self, name: str, *others: str) -> InputError:
        error = unknown_name(self._kind, name, [*self, *others])
        return InputError(f"{error} A plug-in must be installed, with an entry point in {self._group}.")

    def _plug_in(self, name: str) -> T:
        found = {point.value: point for point in entry_points(group=self._group, name=name)}
        if not found:
            raise self.unknown(name)
        if len(found) > 1:
            raise InputError(f"Several packages add the {self._kind} {name!r}: {', '.join(sorted(found))}.")
        ((target, point),) = found.items()
        try:
            plug_in: T = point.load()
        except Exception as error:
            raise InputError(f"The {self._kind} {name!r} ({target}) failed to load: {error!r}") from error
        return plug_in
