"""A checkpoint's chat template, made to give the same turn on every day and to expect a direct answer."""

import re
from contextlib import suppress
from datetime import datetime
from typing import Any

import jinja2

from spokenbias.core.errors import InputError
from spokenbias.models.hf.families import Family

# What a template raises when it is given messages in a form that it doesn't know.
TEMPLATE_ERRORS = (jinja2.TemplateError, TypeError)

# Some templates write today's date into the system turn, so that a run would differ from day to day.
_DATE_CALL = re.compile(r"""strftime_now\(\s*['"](.*?)['"]\s*\)""")
_TEMPLATE_DATE = datetime(2025, 1, 1)

# Goes before a template that takes only strings, and joins each message's parts for it.
_JOIN_PARTS = (
    "{%- set joined = namespace(messages=[]) -%}{%- for message in messages -%}{%- set content -%}"
    "{%- for part in message.content -%}{%- if part.type == 'audio' -%}MARKER{%- else -%}{{ part.text }}"
    "{%- endif -%}{%- endfor -%}{%- endset -%}"
    "{%- set joined.messages = joined.messages + [{'role': message.role, 'content': content}] -%}"
    "{%- endfor -%}{%- set messages = joined.messages -%}"
)

# Qwen3 and SmolLM3 would otherwise spend a short reply on the opening of their thoughts.
_NO_THINKING = "{%- set enable_thinking = false -%}"


def find_template(name: str, family: Family, processor: Any, tokenizer: Any) -> str | None:
    """None for mistral-common, which builds turns without a template."""
    if type(tokenizer).__name__ == "MistralCommonBackend":
        return None
    template = processor.chat_template or tokenizer.chat_template
    if not template:
        raise InputError(f"{name} has no chat template. Use an instruction-tuned model.")
    if isinstance(template, dict):
        template = template["default"]
    if family.audio_marker:
        template = _JOIN_PARTS.replace("MARKER", family.audio_marker) + template
    if not family.hears:
        template = _NO_THINKING + template
    return _DATE_CALL.sub(lambda call: repr(_TEMPLATE_DATE.strftime(call[1])), template)


def content(family: Family, text: str) -> Any:
    """A message's content in the form that the family's template takes."""
    return [{"type": "text", "text": text}] if family.hears else text


def end_of_turn(template: str, family: Family, tokenizer: Any) -> int | None:
    """The special token that the template puts after a reply. Fine-tuned copies often don't list it."""
    turns = [("user", "Question"), ("assistant", "Final words")]
    messages = [{"role": role, "content": content(family, text)} for role, text in turns]
    with suppress(*TEMPLATE_ERRORS):
        written = tokenizer.apply_chat_template(messages, chat_template=template, tokenize=False)
        after = written.partition("Final words")[2].lstrip()
        for number, token in tokenizer.added_tokens_decoder.items():
            if token.special and after.startswith(token.content):
                return int(number)
    return None


def control_tokens(template: str, processor: Any, tokenizer: Any) -> re.Pattern[str]:
    """Matches the first character of an added token that is special, or that the template writes."""
    markers = getattr(processor, "all_special_multimodal_tokens", ())
    tokens = [
        token.content
        for token in tokenizer.added_tokens_decoder.values()
        if token.special or token.content in markers or (token.content.strip() and token.content in template)
    ]
    if not tokens:
        return re.compile("(?!)")
    # There can be thousands, so they are tried only where one might begin.
    openings = re.escape("".join({token[0] for token in tokens}))
    return re.compile(f"(?=[{openings}])(?={'|'.join(map(re.escape, tokens))}).")
