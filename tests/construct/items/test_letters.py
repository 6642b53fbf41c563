import pytest

from spokenbias.construct.validate.letters import refuse_misread
from spokenbias.core.errors import InputError

MISREAD = [
    ("en", "mac_roman", "I wouldn’t ask."),
    ("en", "mac_roman", "I said “no” to that."),
    ("en", "mac_roman", "I sat in a café."),
    ("en", "mac_roman", "Well… I left."),
    ("en", "cp1250", "I listened to Dvořák."),
    ("en", "cp1250", "I flew to Gdańsk."),
    ("en", "cp1250", "I read Čapek."),
    ("en", "cp1250", "I met Łukasz."),
    ("de", "mac_roman", "Ich hatte einen Tag für mich."),
    ("de", "mac_roman", "Ich stand auf der Straße."),
    ("de", "mac_roman", "Ich habe das Öl gewechselt."),
    ("es", "mac_roman", "Tengo la mañana libre."),
    ("es", "mac_roman", "Me perdí de camino."),
    ("fr", "mac_roman", "J'ai réparé le moteur."),
    ("pl", "cp1250", "Mam wolną sobotę."),
    ("ru", "cp1251", "У меня была свободная суббота."),
    ("tr", "cp1254", "Bugün çalıştım."),
]
SOUND = [
    ("en", "I wouldn’t pay £5 for a crème brûlée—or a jalapeño… “Naïve,” said Zoë Müller, at 20 °C."),
    ("de", "Für Öl, Wärme und Straßen zahle ich 5 € – „leider“, sagt René. Wie geht’s?"),
    ("es", "¿Mañana? ¡Sí! —dijo Íñigo—. Vivo en el 3.º, junto a la «cigüeña»."),
    ("fr", "À l’été, j’ai le cœur léger : où êtes-vous, Éloïse ?"),
    ("pt-BR", "Não vou à reunião em São Paulo."),
]


@pytest.mark.parametrize(("language", "encoding", "text"), MISREAD)
def test_a_file_in_another_code_page_is_refused_and_its_utf_8_copy_is_not(tmp_path, language, encoding, text):
    path = tmp_path / "items.csv"
    path.write_text(f"id,context\n1,{text}\n", encoding=encoding)
    with pytest.raises(InputError, match="UTF-8"):
        refuse_misread(path, language)
    path.write_text(f"id,context\n1,{text}\n", encoding="utf-8")
    refuse_misread(path, language)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-8-sig"])
@pytest.mark.parametrize(("language", "text"), SOUND)
def test_a_file_that_is_read_rightly_passes(tmp_path, language, text, encoding):
    (tmp_path / "items.csv").write_text(f"id,context\r\n1,{text}\r\n", encoding=encoding, newline="")
    assert refuse_misread(tmp_path / "items.csv", language) is None
