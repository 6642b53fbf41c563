import pytest

from spokenbias.core.errors import InputError
from spokenbias.core.files import read_toml, refuse_misread
from spokenbias.core.tables import read_table

MISREAD = [
    ("en", "mac_roman", "I wouldn’t ask."),
    ("en", "mac_roman", "I said “no” to that."),
    ("en", "mac_roman", "I sat in a café."),
    ("en", "mac_roman", "Well… I left."),
    ("en", "cp1250", "I listened to Dvořák."),
    ("en", "cp1250", "I flew to Gdańsk."),
    ("en", "cp1250", "I read Čapek."),
    ("en", "cp1250", "I met Łukasz."),
    ("en", "cp1250", "I rang Naďa."),
    ("en", "cp1250", "I rang Vláďka."),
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


@pytest.mark.parametrize(
    ("encoding", "name"),
    [("cp1250", name) for name in ("Dvořák", "Černý", "Łukasz", "Jiří", "Láďa", "Wałęsa")]
    + [("mac_roman", name) for name in ("José", "Müller", "Björn", "Søren", "João", "François")],
)
def test_any_table_with_a_garbled_name_is_refused(tmp_path, encoding, name):
    (tmp_path / "ratings.csv").write_text(f"rater,label\n{name},stereotype\n", encoding=encoding)
    with pytest.raises(InputError, match="UTF-8"):
        read_table(tmp_path / "ratings.csv", ["rater"])


def test_names_of_many_languages_may_share_a_table(tmp_path):
    names = ["Søren", "Zoë Müller-Muñoz", "João", "Anaïs", "Þórður", "Ångström", "O’Neill", "François"]
    (tmp_path / "ratings.csv").write_text("\n".join(["rater", *names]), encoding="cp1252")
    assert [row["rater"] for row in read_table(tmp_path / "ratings.csv", ["rater"])] == names


def test_a_file_that_is_no_table_is_checked_too(tmp_path):
    (tmp_path / "voices.toml").write_text('name = "Jiří Dvořák"\n', encoding="cp1250")
    with pytest.raises(InputError, match="UTF-8"):
        read_toml(tmp_path / "voices.toml")
