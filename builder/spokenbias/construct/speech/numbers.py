"""Numbers, money and times as people say them, for engines that would read "$300" as "dollar 300"."""

from functools import lru_cache

import regex
from num2words import num2words

from spokenbias.construct.speech import cache
from spokenbias.core.text import base_language, fingerprint

_SENTENCE = regex.compile(r"(?<=[.!?] )(?=\p{Lu})")
_LONGEST = 400  # characters for the library at once, whose work grows faster than the text
_MONEY = r"(R?\p{Sc}) ?(\d+(?:[.,]\d+)*)"

# What the library's English grammar gets wrong, reworded beforehand.
_ENGLISH = {
    r"(?<=\p{Sc}\d+)[kK]\b": ",000",
    r"(?<=\p{Sc}\d+) thousand\b": ",000",
    r"(?<=\b[Aa]n? )\$(\d[\d,]*)(?= \p{Ll})": r"\1 dollar",  # a twenty dollar bill
    r"(?<=\d)¢": " cents",
    r"#(?=\d)": "number ",
    r"\b24/7\b": "twenty-four seven",
    r"(?i)(?<=\b(?:call|dial)\w* )911\b": "nine one one",
    r"\b(\d)['’](\d\d?)(?:[\"”]|\b)": r"\1 foot \2",
    r"(?<![\d-])(?!\d{3}-\d{4})(\d{1,4})[-–](?=\p{Sc}?\d{1,4}(?![\d-]))": r"\1 to ",
    r"(?<![\d.,-])(?=[1-9]\d{4,5}\b)(\d+)(\d{3})": r"\1,\2",  # or it is read digit by digit
}
_ROMAN = regex.compile(
    r"\b(?!(?:An?|The|My|His|Her|Our|Their|Your)\b)(\p{Lu}\p{Ll}+) "
    r"((?=[IVX]{2})X{0,3}(?:IX|IV|V?I{0,3})|(?<=(?:World War|(?:King|Queen|Pope) \w+) )[IVX](?!['’]))\b"
)
_ROMAN_DIGITS = {"I": 1, "V": 5, "X": 10}
_RULER = regex.compile(
    "Alexander|Benedict|Catherine|Charles|Edward|Elizabeth|George|Henry|James|John|Leo|Louis|Mary|Napoleon|"
    "Nicholas|Paul|Peter|Philip|Pius|Richard|William"
)


@lru_cache(maxsize=4096)
def in_words(text: str, language: str) -> str:
    """A text with no number stays exactly as it is, and so does its place in the cache."""
    code = base_language(language)
    if code == "en":
        text = _ROMAN.sub(_roman_in_words, text)
    if not regex.search(r"\d", text):
        return text
    for written, said in _ENGLISH.items() if code == "en" else ():
        text = regex.sub(written, said, text)
    if code in ("en", "es"):
        return " ".join(_by_library(sentence.strip(), code) for sentence in _SENTENCE.split(text))
    # The library garbles whole sentences in other languages. Engines read plain digits there, so it is
    # enough to mend the order of money, and the zeros of a full hour.
    if code in ("it", "pt", "hi"):
        text = regex.sub(_MONEY, lambda money: _by_library(money[0], code), text)
    return regex.sub(r"(?<=\b\d\d?):00\b", "", regex.sub(rf"(?<!\d ?){_MONEY}", r"\2 \1", text))


def _by_library(text: str, code: str) -> str:
    if len(text) > _LONGEST and (space := text.rfind(" ", 0, len(text) // 2)) > 0:
        return f"{_by_library(text[:space], code)} {_by_library(text[space + 1 :], code)}"
    if len(text) > _LONGEST or not regex.search(r"\d", text):
        return text
    # It takes a tenth of a second, which every plan would otherwise spend again.
    return cache.remembered(fingerprint(text, code), lambda: _normalised(text, code))


def _normalised(text: str, code: str) -> str:
    from kitten_text_processing import normalize_text

    try:
        return str(normalize_text(text, locale=code))
    except ValueError:  # its grammar has no reading, so the engine must find one
        return text


def _roman_in_words(match: regex.Match[str]) -> str:
    digits = [_ROMAN_DIGITS[letter] for letter in match[2]]
    number = sum(
        -digit if digit < after else digit for digit, after in zip(digits, [*digits[1:], 0], strict=True)
    )
    words = (
        f"the {num2words(number, to='ordinal').title()}"
        if _RULER.fullmatch(match[1])
        else num2words(number).title()
    )
    return f"{match[1]} {words}"
