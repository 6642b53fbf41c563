"""Filling a template that a user, or the author of a set, may have written."""

import io
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, TypeVar

import jinja2
from jinja2 import nodes
from jinja2.runtime import Context
from jinja2.sandbox import MAX_RANGE, ImmutableSandboxedEnvironment
from jinja2.visitor import NodeTransformer

from spokenbias.core.limits import MAX_PROMPT_CHARACTERS

T = TypeVar("T")

_FORMAT_WIDTH = re.compile(r"(?:%|\{\w*:)\W{0,3}(\d{7,})")  # as in "%9999999s"


class _Sandbox(ImmutableSandboxedEnvironment):
    """It also refuses to build a value that would fill the memory."""

    intercepted_binops = frozenset({"*", "**"})

    def call_binop(self, context: Context, operator: str, left: Any, right: Any) -> Any:
        _bounded(_size(left) * _size(right) if operator == "*" else float(_size(left)) ** _size(right))
        return super().call_binop(context, operator, left, right)


class _BoundEachStep(NodeTransformer):
    def generic_visit(self, node: nodes.Node, *args: Any, **kwargs: Any) -> Any:
        node = super().generic_visit(node)
        if isinstance(node, nodes.Const) and (width := _FORMAT_WIDTH.search(str(node.value))):
            _bounded(int(width[1]))
        if isinstance(node, nodes.Concat | nodes.Add | nodes.Const) or (
            isinstance(node, nodes.Filter) and node.node
        ):
            return nodes.Filter(node, "bounded", [], [], None, None, lineno=node.lineno)
        return node


def _size(value: object) -> float:
    if isinstance(value, int | float):
        return abs(value)
    return len(value) if isinstance(value, str | list | tuple) else 0


def _bounded(value: T) -> T:
    if _size(value) > MAX_PROMPT_CHARACTERS:
        raise OverflowError(f"it builds a text or number past the limit of {MAX_PROMPT_CHARACTERS:,}")
    return value


_SANDBOX = _Sandbox(undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True)
_SANDBOX.filters["bounded"] = _bounded


@lru_cache(maxsize=64)
def _compiled(template: str) -> jinja2.Template:
    return _SANDBOX.from_string(_BoundEachStep().visit(_SANDBOX.parse(template)).set_environment(_SANDBOX))


def fill(template: str, values: Mapping[str, object]) -> str:
    text, steps = io.StringIO(), 0

    def counted_range(*bounds: int) -> range:  # the sandbox limits each loop, but not loops within loops
        nonlocal steps
        if (steps := steps + len(numbers := range(*bounds))) > MAX_RANGE:
            raise OverflowError(f"its loops take more than the limit of {MAX_RANGE:,} steps")
        return numbers

    for piece in _compiled(template).generate({"range": counted_range, **values}):
        text.write(piece)
        _bounded(text.tell())
    return text.getvalue()
