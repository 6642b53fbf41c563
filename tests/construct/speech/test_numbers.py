import pytest

from spokenbias.construct.speech.engines.registry import ENGINES
from spokenbias.construct.speech.numbers import in_words
from tests.construct.speech.support import items_saying, spoken


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("I spent $300 at the market.", "I spent three hundred dollars at the market."),
        (
            "I paid $24.50 and left at 9:00.",
            "I paid twenty four dollars fifty cents and left at nine o'clock.",
        ),
        ("I read about World War II.", "I read about World War Two."),
        (
            "After World War I, Henry VIII was long dead.",
            "After World War One, Henry the Eighth was long dead.",
        ),
        ("I found a $20 bill. It was 7:30 pm.", "I found a twenty dollar bill. It was seven thirty PM."),
        (
            "I owe £5k, or 12345 yen.",
            "I owe five thousand pounds, or twelve thousand three hundred and forty five yen.",
        ),
        (
            "I work 9-5 in my 40s, and did in 1995.",
            "I work nine to five in my forties, and did in nineteen ninety five.",
        ),
    ],
)
def test_english_numbers_are_written_as_people_say_them(written, said):
    assert in_words(written, "en-GB") == said


@pytest.mark.parametrize(
    ("written", "language", "said"),
    [
        ("Pagué $300 a las 9:00.", "es", "Pagué trescientos dólares a las nueve."),
        ("Paguei R$ 300 às 9:00.", "pt-BR", "Paguei trezentos reais às 9."),
        ("Ich zahlte $300 und 5 € um 9:00 Uhr.", "de", "Ich zahlte 300 $ und 5 € um 9 Uhr."),
    ],
)
def test_other_languages_get_their_money_and_hours_in_order(written, language, said):
    assert in_words(written, language) == said


@pytest.mark.parametrize(
    "text", ["Dr. Lee and I met on Baker St.", "On Monday I ran.", "My IV came loose.", "I saw Malcolm X."]
)
def test_a_text_with_no_number_is_left_alone(text):
    assert in_words(text, "en") == text


def test_only_clips_whose_spoken_text_changes_are_made_again(tmp_path, hummers, hummed, monkeypatch):
    items = items_saying("I ran.", "I paid $3.")
    spoken(tmp_path / "set", items, hummers)
    hummed.clear()
    monkeypatch.setattr(ENGINES["hum"], "reads_numbers", False)
    assert spoken(tmp_path / "set", items, hummers).items == items
    assert hummed == [("high", "I paid three dollars."), ("low", "I paid three dollars.")]
