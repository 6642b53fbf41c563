"""The base of everything that is stored: it is immutable, and an unknown field is an error."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")
