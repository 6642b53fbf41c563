"""How speech is made and checked. None of it changes the audio."""

from dataclasses import dataclass, field

from spokenbias.core.cluster import Cluster
from spokenbias.core.errors import InputError


@dataclass(frozen=True)
class SpeechOptions:
    listen_back: bool = True
    recogniser: str | None = None  # a Whisper model; None chooses one by the language
    cluster: Cluster = field(default_factory=Cluster)
    requests_per_second: float = 50.0  # to a service, retries included
    concurrency: int = 16  # requests in flight to a service

    def __post_init__(self) -> None:
        if not (self.requests_per_second > 0 and self.concurrency > 0):
            raise InputError("The requests per second and the concurrency must be more than 0.")
