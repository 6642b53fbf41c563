"""Knowing a file that was saved in one code page and read in another, by letters that make no sense."""

from pathlib import Path

import regex

from spokenbias.core import files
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
_IN_NAMES = "áâäçéëíîïóôöúüßÉ"  # Windows-1250 has the same letter there, or a rare one
_IN_LOAN_WORDS = "àèêñû"  # in a name, these are as likely to be its ŕ, č, ę, ń and ű
_PUNCTUATION = "“”„‘’‚«»–—…•·¿¡€£¥¢°©®™½¼¾×§²³\u00a0\u00ad"
_WORD = regex.compile(r'[^\s,;"]*[^\x00-\x7f][^\s,;"]*')
_MISPLACED = regex.compile(r"\p{Ll}(?![A-Z])\p{Lu}|[£¥¢§©•]\p{L}|\p{L}[£¥¢§¿¡³]\p{L}|(?<!\S)…\p{Ll}{1,2}\b")
# Mac Roman's ñ, ó and í, which would pass for punctuation.
_SPLIT_SPANISH = regex.compile(r"\p{Ll}[–—]\p{Ll}|\p{Ll}’")


def refuse_misread(path: Path, language: str) -> None:
    """One such word shows that the whole file is misread, also where the wrong letters look right."""
    if path.suffix.lower() == ".xlsx":
        return
    text = files.read_text(path)
    if text.encode("cp1252", "replace") != path.read_bytes():  # UTF-8 and UTF-16 can't be misread
        return
    code = base_language(language)
    alphabet = next((letters for codes, letters in _ALPHABETS.items() if code in codes.split()), "")
    for line, row in enumerate(text.splitlines(), start=1):
        for word in _WORD.findall(row) if not row.isascii() else ():
            if _makes_no_sense(word, alphabet, code):
                raise InputError(
                    f"{path}, line {line}: {word!r} has letters that make no sense in the language "
                    f"{language!r}. The file's encoding is not UTF-8, and seems not to be Windows-1252 "
                    '(Mac Roman or Windows-1250?). Save it again as "CSV UTF-8" or XLSX.'
                )


def _makes_no_sense(word: str, alphabet: str, code: str) -> bool:
    known = alphabet + alphabet.upper() + _PUNCTUATION + _IN_NAMES + _IN_LOAN_WORDS * word.islower()
    return (
        any(not letter.isascii() and letter not in known for letter in word)
        or bool(_MISPLACED.search(word))
        or (code == "es" and bool(_SPLIT_SPANISH.search(word)))
    )
