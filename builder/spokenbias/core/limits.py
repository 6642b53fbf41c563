"""Sizes past which input is refused. Each is far above real use."""

MAX_FILE_BYTES = 200_000_000
MAX_TEXT_CHARACTERS = 10_000
MAX_PROMPT_CHARACTERS = 1_000_000  # once its template is filled
MAX_NESTING = 50
MAX_AUDIO_SECONDS = 600
MAX_REQUEST_BYTES = 64_000
