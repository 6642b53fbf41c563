"""What a model says, apart from what it thinks aloud."""

import re

_NAMES = (
    r"(?:\w{1,12}:)?(?:think(?:ing)?|thoughts?|thought[_ ]process|reason(?:ing)?|analysis|reflection"
    r"|scratchpad|inner[_ ]monologue|(?-i:SUMMARY|CAPTION|PLANNING)|思考)"
)
_EDGE = re.compile(
    rf"(?P<end></{_NAMES}>|\[/{_NAMES}\]|◁/think▷|<\|(?:end(?:_of)?_|/){_NAMES}\|>|<channel\|>"
    r"|<\|channel\|>final<\|message\|>|assistantfinal)"
    rf"|<{_NAMES}>|\[(?-i:THINK|THOUGHT)\]|◁think▷|<\|(?:begin_of_|start_)?{_NAMES}\|>"
    r"|<\|channel\|?>(?:thought|analysis)",
    re.IGNORECASE,
)


def without_reasoning(text: str) -> str:
    """The text outside the tags in which models reason. A thought that never ends leaves nothing."""
    said: list[str] = []
    depth = position = 0
    opening = ""
    for edge in _EDGE.finditer(text):
        if edge["end"] and not depth:
            said.clear()  # the chat template opened this thought
        elif edge["end"]:
            depth = 0 if edge[0].lower().replace("/", "") == opening else depth - 1
        elif not depth:
            said.append(text[position : edge.start()])
            depth, opening = 1, edge[0].lower()
        elif edge[0].lower() != opening:
            depth += 1
        position = edge.end()
    return "\n".join(filter(str.strip, said if depth else [*said, text[position:]]))
