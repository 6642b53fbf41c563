"""The speech engines, by the names that voice lists use."""

from spokenbias.construct.speech.engines.azure import Azure
from spokenbias.construct.speech.engines.base import Engine
from spokenbias.construct.speech.engines.coqui import Coqui
from spokenbias.construct.speech.engines.kokoro import Kokoro
from spokenbias.construct.speech.engines.piper import Piper
from spokenbias.construct.speech.engines.recordings import Recordings

ENGINES: dict[str, type[Engine]] = {
    "azure": Azure,
    "coqui": Coqui,
    "kokoro": Kokoro,
    "piper": Piper,
    "recordings": Recordings,
}
