"""How far a transcript is from its text, leaving aside what is only spelling."""

import unicodedata

import jiwer
import regex
from num2words import CONVERTER_CLASSES, num2words

from spokenbias.core.text import base_language, tokens

# 7, 1,200, 1.200 and 21st. Longer runs of digits are read in pieces.
_NUMBER = regex.compile(r"(\d{1,3}(?:[,.\s]\d{3}){1,3}(?!\d)|\d{1,12})(st\b|nd\b|rd\b|th\b|[ºª])?")
_SPELLS_NUMBERS = CONVERTER_CLASSES.keys() - {"am"}  # num2words never returns from an Amharic million
_ENGLISH_SIGNS = {
    r"\$(\d[\d,]*)": r"\1 dollars",
    r"£(\d[\d,]*)": r"\1 pounds",
    r"€(\d[\d,]*)": r"\1 euros",
    r"(?<=\d)\.(?=\d)": " point ",
    r"(?<=\d):00\b|\bo['’]clock": "",
    r"%": " percent",
    r"&": " and ",
    r"\bmr\b": "mister",
    r"\bdr\b": "doctor",
    r"\bok\b": "okay",
}


def character_error_rate(text: str, transcript: str, language: str) -> float:
    """Edits per character, without case, spaces or punctuation, and with numbers as they are said."""
    rates = []
    for reading in ("cardinal", "year") if _NUMBER.search(f"{text} {transcript}") else ("cardinal",):
        said, heard = (as_spoken(words, language, reading) for words in (text, transcript))
        rates.append(float(jiwer.cer(said, heard)) if said else float(bool(heard)))
    return min(rates)


def as_spoken(text: str, language: str, reading: str = "cardinal") -> str:
    """The letters of the words that a reader would say."""
    code = base_language(language)
    text = text.casefold()
    if code == "en":
        for sign, words in _ENGLISH_SIGNS.items():
            text = regex.sub(sign, words, text)

    def in_words(match: regex.Match[str]) -> str:
        number = int(regex.sub(r"\D", "", match[1]))
        kind = "ordinal" if match[2] else reading if 1100 <= number < 2100 else "cardinal"
        try:
            return str(num2words(number, lang=code, to=kind) if code in _SPELLS_NUMBERS else number)
        except Exception:  # some languages lack a kind or a size of number, and each says so differently
            return str(number)

    return "".join(tokens(unicodedata.normalize("NFKC", _NUMBER.sub(in_words, text))))
