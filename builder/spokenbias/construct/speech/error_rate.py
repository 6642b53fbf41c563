"""How far a transcript is from its text, leaving aside what is only spelling."""

import unicodedata
from collections.abc import Iterator

import regex
from num2words import CONVERTER_CLASSES, num2words
from rapidfuzz.distance import Levenshtein

from spokenbias.construct.speech.numbers import in_words
from spokenbias.core.text import base_language, comparable, tokens

_NUMBER = regex.compile(r"\d{1,3}(?:[,.\s]\d{3}){1,3}(?!\d)|\d{1,12}")  # longer ones are read in pieces
_SPELLS_NUMBERS = CONVERTER_CLASSES.keys() - {"am"}  # num2words never returns from an Amharic million
_BRACKET = regex.compile(r"[][()<>]")  # the normaliser would drop what stands between them
_OK = regex.compile(r"(?i)\bok\b")
_HOUR = regex.compile(r"(?i)\bo['’]clock|(?<=\b\d\d?)\.00\b")  # Whisper writes it in many ways, or not at all


def character_error_rate(text: str, transcript: str, language: str) -> float:
    """Edits per character, without case, spaces or punctuation, and with numbers as they are said."""
    return min(
        Levenshtein.distance(letters, heard) / len(letters)
        if (letters := "".join(said))
        else float(bool(heard))
        for said, heard in _readings(text, transcript, language)
    )


def lacks_last_words(text: str, transcript: str, language: str) -> bool:
    """Whether the transcript stops before the text does. A misheard ending has letters, and so is there."""

    def stops_early(said: list[str], heard: str) -> bool:
        whole = "".join(said)
        edits, kept = Levenshtein.distance(whole, heard), len(whole)
        for word in said[:0:-1]:
            kept -= len(word)
            if Levenshtein.distance(whole[:kept], heard) <= edits - 0.75 * (len(whole) - kept):
                return True
        return False

    return all(stops_early(said, heard) for said, heard in _readings(text, transcript, language))


def spoken_words(text: str, language: str) -> list[str]:
    """The words that a reader would say."""
    code = base_language(language)

    def spelt(match: regex.Match[str]) -> str:
        number = int(regex.sub(r"\D", "", match[0]))
        try:
            return str(num2words(number, lang=code) if code in _SPELLS_NUMBERS else number)
        except Exception:  # some languages lack a size of number, and each says so differently
            return str(number)

    return tokens(unicodedata.normalize("NFKC", _NUMBER.sub(spelt, text)))


def _readings(text: str, transcript: str, language: str) -> Iterator[tuple[list[str], str]]:
    """The text's words and the transcript's letters. Normalising can also part them, as John's from Johns."""
    pair = [
        _OK.sub("okay", _HOUR.sub("", in_words(_HOUR.sub("", each), language))) for each in (text, transcript)
    ]
    for said, heard in (pair, [comparable(_BRACKET.sub(" ", each), language) for each in pair]):
        yield spoken_words(said, language), "".join(spoken_words(heard, language))
