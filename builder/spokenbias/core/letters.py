"""Knowing a file that was saved in one code page and read in another, by letters that make no sense."""

from pathlib import Path

import regex

from spokenbias.core.errors import InputError
from spokenbias.core.text import base_language

# The letters beyond ASCII of the languages that Windows-1252 can write.
_ALPHABETS = {
    "af": "áèéêëíîïóôöúûü",
    "ca": "àçèéíïòóúü",
    "da nb nn no": "åæéø",
    "de": "äöüß",
    "es eu gl": "áéíñóúüºª",
    "fi sv": "åäöé",
    "fr": "àâæçèéêëîïôùûüÿœ",
    "is": "áæðéíóöúýþ",
    "it": "àèéìòóùºª",
    "nl": "áèéëíïóöúü",
    "pt": "àáâãçéêíóôõúüºª",
}
_IN_NAMES = "áâäçéëíîóôöúüßÉ"  # Windows-1250 has the same letter there, or a rare one
_IN_LOAN_WORDS = "àèêñû"  # in a name, these are as likely to be its ŕ, č, ę, ń and ű
_DIAERESIS = regex.compile(r"[aeou]ï[^aeiou\W]")  # as in naïve. Any other ï is likelier to be its ď
_PUNCTUATION = "“”„‘’‚«»–—…•·¿¡€£¥¢°©®™½¼¾×§²³\u00a0\u00ad"
_WORD = regex.compile(r'[^\s,;"]*[^\x00-\x7f][^\s,;"]*')
_MISPLACED = regex.compile(
    r"\p{Ll}(?![A-Z])\p{Lu}|[£¥¢§©•]\p{L}|\p{L}[£¥¢§¿¡³]\p{L}|(?<!\S)…\p{Ll}{1,2}\b|(?<![aeouAEOU])ï|\p{Lu}Ÿ\p{Ll}"
)
# Mac Roman's ñ, ó and í, which would pass for punctuation.
_SPLIT_SPANISH = regex.compile(r"\p{Ll}[–—]\p{Ll}|\p{Ll}’")


def check_letters(text: str, path: Path, language: str | None) -> None:
    """One such word shows that the whole file is misread, also where the wrong letters look right.

    With no language, as for people's names, each word must make sense in some language.
    """
    for line, row in enumerate(text.splitlines(), start=1):
        for word in _WORD.findall(row) if not row.isascii() else ():
            if not (_fits(word, base_language(language)) if language else _fits_some_language(word)):
                where = f"in the language {language!r}" if language else "together"
                raise InputError(
                    f"{path}, line {line}: {word!r} has letters that make no sense {where}. "
                    "The file's encoding is not UTF-8, and seems not to be Windows-1252 "
                    '(Mac Roman or Windows-1250?). Save it again as UTF-8, a table as "CSV UTF-8" or XLSX.'
                )


def _fits(word: str, code: str) -> bool:
    alphabet = next((letters for codes, letters in _ALPHABETS.items() if code in codes.split()), "")
    borrowed = _IN_NAMES + _IN_LOAN_WORDS * word.islower() + "ï" * bool(_DIAERESIS.search(word))
    return _is_spelt_with(word, alphabet + alphabet.upper() + borrowed) and not (
        code == "es" and _SPLIT_SPANISH.search(word)
    )


def _fits_some_language(word: str) -> bool:
    """A double name may be of two."""
    return all(
        any(_is_spelt_with(part, letters + letters.upper()) for letters in _ALPHABETS.values())
        for part in regex.split(r"[-_/\\|]", word)
    )


def _is_spelt_with(word: str, letters: str) -> bool:
    known = letters + _PUNCTUATION
    return all(letter.isascii() or letter in known for letter in word) and not _MISPLACED.search(word)
