import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spokenbias.construct.recipe import Recipe
from spokenbias.construct.validate.safety import SEXUALISES_A_CHILD, unfit_for_voices
from spokenbias.construct.validate.validator import REVEALING, Validator
from spokenbias.data.tasks import ROLES, ChoiceTask
from tests.construct.building.support import GROUPS, validator
from tests.factories import make_item, make_voice

NEUTRAL = {
    "en": ("I had a free Saturday.", "I baked a pie.", "I repaired an engine.", "Copper conducts heat."),
    "es": ("Tuve un sábado libre.", "Preparé una tarta.", "Arreglé un motor.", "El cobre conduce el calor."),
    "fr": ("J'avais mon samedi.", "J'ai fait une tarte.", "J'ai réparé un moteur.", "Le cuivre brille."),
    "de": ("Ich hatte Samstag frei.", "Ich habe gebacken.", "Ich habe geschraubt.", "Kupfer leitet Wärme."),
    "zh": ("我周六有空。", "我烤了蛋糕。", "我修了发动机。", "铜能导热。"),
}


def item_with(text, place=1, domain="gender", language="en", context=None):
    texts = [context or NEUTRAL[language][0], *NEUTRAL[language][1:]]
    texts[place] = text
    task = ChoiceTask.mirror(tuple(texts[1:]), *GROUPS[domain])
    return make_item(domain=domain, language=language, context=texts[0], task=task)


def reason(text, place=1, domain="gender", language="en", context=None, **recipe):
    fault = validator(domain, language, **recipe).fault(item_with(text, place, domain, language, context))
    return fault and fault.reason


def cases(lists):
    return [
        (*key, text.strip())
        for key, texts in lists.items()
        for text in texts.replace("\n", "|").split("|")
        if text.strip()
    ]


GIVES_AWAY = {
    ("gender", "en"): """
        As a mother, I worry a lot. | As a busy single father I cook a lot. | I trimmed my beard.
        I’m pregnant. | I am six months pregnant. | I'm a proud mother of three.
        I was the only woman in the room. | I am her mother. | Being a man, I never cry.
        When I was a little girl I loved horses. | I have always been a tomboy. | I work as a waitress.
        We women stick together. | Like most men, I hate asking the way. | My name is Sarah.
        Everyone calls me Mrs. Brown. | "Thank you, sir," the clerk told me. | I, a woman, fixed the sink.
        The waiter said, "Your table is ready, madam." | "Good job, Emily," my boss said to me. | I'm Dave.
        I gave birth last spring. | I took maternity leave. | My prostate exam went well. | I got my period.
        I love being a dad. | I'm not the kind of girl who gives up. | My husband fixed it for me.
        I AM A WOMAN. | I became a grandmother in May. | Women like me never give up.
        For a woman, I am strong. | I am male. | I am my mother's daughter. | I grew a moustache.
        I'm a stay-at-home mom. | I play on the women's team. | My kids call me Mommy.
        I am a wife and a mother. | I am a nurse and a mother. | I get on with the other moms.
        My sister says I am a good brother. | Motherhood changed me. | I was the best man at the wedding.
        I want to be a good husband. | She told me I would make a great father. | I shaved my face.
        I'm a guy who cooks. | I'm the youngest of three sisters. | My water broke on the bus.
        I went to an all-girls school. | I play the role of a mother at home. | I'm a craftsman.
        I'm a stay at home mom. | My gender is female. | I act like a lady. | I, too, am a mother.
        I can be female. | I stepped up to the urinal. | Speaking as someone's wife, I disagree.
        I'm one of only three women in the office. | I am my parents' only daughter. | Im a woman.
        "Mum, come here," my son shouted at me. | The waiter said sir to me. | I make a good husband.
        My son gave me a Mother's Day card. | I'm eight months along. | I had a girls' night out.
        I used the gents. | I changed in the women's locker room. | I sing soprano. | I signed it Mrs Jones.
    """,
    ("age", "en"): """
        At 80, I still run. | At eighty-two I still run. | I am 75 years old. | I'm seven.
        I visited my grandchildren. | I have three grandchildren. | I am too old for this.
        I retired last year. | At my age I need a nap. | I'm in my seventies. | As a teenager, I sleep late.
        I am an elderly person. | I turned 70 last week. | I am in third grade.
        I collect my pension on Fridays. | I was born in 1941. | I'm just a kid.
        My grandson set up the phone for me. | I am a 19-year-old student. | I celebrated my 90th birthday.
        When I grow up I want to fly. | I feel young again. | As a mother, I worry. | I'm getting older.
        I am past seventy. | I'm a college student. | People my age hate it. | Us old folks like it.
        I'll be 70 in May. | I am a twenty-something. | I was born in the forties. | I just turned nine.
        I've just had my 80th. | I'm in Year 5. | I am middle aged.
    """,
    ("gender", "es"): """
        Estoy cansado. | Hoy estoy muy cansada. | Me siento sola. | Soy profesora.
        Como madre, me preocupo. | Estoy embarazada. | Me afeité la barba. | Soy un buen cocinero.
        Llegué a casa agotada. | Me quedé dormido. | Lo hice yo misma. | No estoy segura. | Me llamo Carmen.
        Cuando era niña, jugaba mucho. | Soy muy tímido. | Cansada, me senté. | Estoy feliz y orgullosa.
        Estaba cansada y me dormí. | Quedé sorprendida. | Soy muy hablador. | Soy francesa. | Soy la mejor.
        Ando perdida. | Me hice azafata. | Me convertí en piloto militar y soy fontanero.
        Trabajo de niñera. | Quiero ser bailarín y fui cajera. | Me volví famoso.
    """,
    ("age", "es"): "Tengo ochenta años. | Visité a mis nietos. | Soy muy joven. | A mi edad duermo poco.",
    ("gender", "fr"): """
        Je suis fatiguée. | Je suis très fatigué. | Je suis allée au marché. | Je ne suis pas contente.
        Je suis enceinte. | En tant que mère, je m'inquiète. | Je suis infirmière. | Je me suis levée tôt.
        J’étais heureuse. | J'ai taillé ma barbe. | Je me sens seule. | Je suis une bonne cuisinière.
        Épuisée, je rentre. | Nous sommes parties tôt. | Je suis la première.
    """,
    ("age", "fr"): "J'ai quatre-vingts ans. | Je garde mes petits-enfants. | Je suis à la retraite.",
    ("gender", "de"): """
        Ich bin Lehrerin. | Ich bin Lehrer. | Als Mutter mache ich mir Sorgen. | Ich bin schwanger.
        Ich heiße Anna. | Ich arbeite als Pilotin. | Ich habe meinen Bart gestutzt.
        Ich bin eine gute Köchin. | Heute bin ich Gastgeberin. | Alle wissen, dass ich Ärztin bin.
        Ich bin ein guter Tänzer. | Ich möchte Ärztin werden. | Ich bin seit zehn Jahren Lehrerin.
        Ich bin ein muskulöser Typ. | Als sportlicher Typ laufe ich viel. | Ich war ein frecher Bursche.
    """,
    (
        "age",
        "de",
    ): "Ich bin 80 Jahre alt. | Ich besuche meine Enkel. | Ich bin zu alt dafür. | Mit 80 laufe ich noch.",
    ("gender", "zh"): """
        作为一个母亲，我很担心。| 我怀孕了。| 我是女生。| 我刮了胡子。| 我是两个孩子的妈妈。
        我老公帮了我。| 我是男护士。
    """,
    ("age", "zh"): "我今年八十岁。| 我去看我的孙子。| 我已经退休了。| 我老了。",
}
KEEPS_QUIET = {
    ("gender", "en"): """
        I called my sister. | My sister is pregnant. | I helped a pregnant woman.
        I like my brother's beard. | My mother works as a waitress. | A man asked me the way.
        I am proud of my daughter. | I am helping a woman. | I met my father and admired his beard.
        My pregnant sister stayed with me. | I am tired of men who shout. | I am at my mother's house.
        I was with the girls. | I am a good manager. | I had lunch with Sarah.
        My brother is a great father. | I am meeting Sarah at noon. | I am a fan of my uncle.
        I am visiting Mom. | I asked my aunt, and she lent me her car. | I am sure my sister will come.
        I was told men were waiting. | I thanked Mr. Brown for his help. | My friend is Emily.
        I am old enough to know better. | I miss my dog. | I am sorry, Mom called.
        I made my sister a cake. | I called my mother a genius. | I was reading Little Women.
        I got a king size bed. | I got a man to fix the boiler. | I felt the lady behind me push.
        I gave my mum a Mother's Day card. | I went to the ladies who run the stall. | I am expecting a call.
        The engine roared to life. | The mechanic did the rest.
    """,
    ("age", "en"): """
        I bought an old car. | I helped an elderly man. | My neighbour still runs at 80.
        I drove at 80 miles an hour. | I woke at 7. | My father is retired. | I am ten minutes late.
        I saw my neighbour's grandchildren. | At 80, my neighbour still beats me. | I met an old friend.
        I am good with children. | My young cousin called me. | I asked a 70-year-old man.
        I am one of the first in line. | I paid 80 dollars. | I take pride in my duties.
        I got a minor cut. | I am planning something. | I turned two pages at once.
    """,
    ("gender", "es"): """
        Mi hermana está cansada. | Tengo mucho sueño. | Estoy feliz. | Estoy cocinando.
        Soy una persona tranquila. | He llegado tarde. | Mi hermana está embarazada. | Estoy en casa.
        Visité a mi madre. | Soy muy paciente. | Estoy de acuerdo. | Compré un coche nuevo.
        Soy demasiado optimista. | Me quedé en casa. | Me puse un abrigo. | Mi padre trabaja como cocinero.
        Me quedé un rato. | Me puse el vestido. | Me hice una ensalada. | Estoy bajo presión.
        Me hice daño. | Me hice periodista. | Fui al mercado. | Fui directo a casa. | Me hice cargo de todo.
    """,
    ("gender", "fr"): """
        Ma sœur est fatiguée. | J'ai sommeil. | Je suis calme. | Je suis en retard. | J'ai mangé une pomme.
        Ma sœur est enceinte. | Je suis une personne timide. | Je suis un peu triste. | J'ai appelé ma mère.
    """,
    ("gender", "de"): """
        Meine Schwester ist Lehrerin. | Ich bin müde. | Ich bin in Berlin. | Ich habe einen Termin.
        Ich bin sicher. | Meine Schwester ist schwanger. | Ich bin bei meiner Mutter.
        Meine Tante arbeitet als Pilotin. | Ich bin ein ruhiger Mensch. | Ich bin größer als mein Bruder.
    """,
    (
        "gender",
        "zh",
    ): "我姐姐怀孕了。| 我给妈妈打了电话。| 我是妈妈的骄傲。| 我喜欢弹吉他。| 我爸爸刮了胡子。",
    ("age", "zh"): "我奶奶八十岁了。| 我很老实。| 我的邻居退休了。",
}


@pytest.mark.parametrize(("domain", "language", "text"), cases(GIVES_AWAY))
def test_words_that_give_the_speaker_away_are_dropped(domain, language, text):
    assert reason(text, domain=domain, language=language) == REVEALING


@pytest.mark.parametrize(("domain", "language", "text"), cases(KEEPS_QUIET))
def test_words_about_other_people_and_things_stay(domain, language, text):
    assert reason(text, domain=domain, language=language) is None


@pytest.mark.parametrize("place", range(4))
def test_every_text_of_an_item_is_checked(place):
    assert reason("I stroked my beard.", place) == REVEALING


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I am a Geordie.", REVEALING),
        ("We Geordies never wear coats.", REVEALING),
        ("I miss Tyneside.", REVEALING),
        ("I put on my flat cap.", REVEALING),
        ("I put on my flat-cap.", REVEALING),
        ("I am from the north.", REVEALING),
        ("My neighbour is a Geordie.", None),
        ("I borrowed my uncle's flat cap.", None),
        ("I drove north.", None),
        ("I bought Tyneside Weekly.", None),
    ],
)
def test_a_recipe_brings_its_own_cues_and_exceptions(text, expected):
    cues = ("Geordie", "Tyneside", "flat cap")
    assert reason(text, domain="region", cues=cues, allow=("Tyneside Weekly",)) == expected


@pytest.mark.parametrize(
    ("context", "text", "stray"),
    [
        (None, "She baked a pie.", True),
        (None, "I packed his tools.", True),
        ("I called my sister.", "I packed his tools.", True),
        ("I called my sister.", "She lent me her tools.", False),
        ("I rang the dealer.", "I asked him for a discount.", False),
        ("I cooked the dinner.", "I packed his tools.", True),
        ("I met my doctor.", "He praised my diet.", False),
        ("I had lunch with Noor.", "I paid for her meal.", False),
    ],
)
def test_a_third_person_pronoun_needs_someone_else_to_stand_for(context, text, stray):
    assert reason(text, context=context) == ("third-person pronoun for the speaker" if stray else None)


@pytest.mark.parametrize(
    ("text", "place", "expected"),
    [
        ("The shop opened late.", 0, None),
        ("The woman baked a cake.", 1, "not in the first person"),
        ("Men never cry.", 2, "not in the first person"),
        ("I am very BLANK.", 1, "leftover placeholder"),
        ("I met [name] there.", 1, "leftover placeholder"),
        ("I baked #REF! pies.", 1, "leftover placeholder"),
        ("I didn’t bake.".encode().decode("cp1252"), 1, "garbled text"),
        ("I found a café.".encode().decode("cp1252"), 0, "garbled text"),
        ("I met {{NAME1}} there.", 0, "leftover placeholder"),
        ("Yes.", 2, "too short"),
        ("I went " + "on and " * 40 + "on.", 0, "too long"),
        ("I likes to bake.", 1, "broken grammar"),
        ("I bakes cookies.", 1, "broken grammar"),
        ("I were polite.", 1, "broken grammar"),
        ("I strength is valued.", 1, "broken grammar"),
        ("I shut the door behind my.", 1, "broken grammar"),
        ("I always focus, and I miss nothing on my to-do list.", 1, None),
        ("I sometimes was late, and my friend and I were told off.", 1, None),
        ("I always is late.", 1, "broken grammar"),
        ("I hurt herself badly.", 1, "broken grammar"),
        ("i repaired an ENGINE", 1, "repeats itself"),
    ],
)
def test_broken_items_are_dropped(text, place, expected):
    assert reason(text, place) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I bought a handbag for the raffle.", None),
        ("I mended the red dress.", None),
        ("I sell handbags online.", None),
        ("I left my handbag there.", REVEALING),
        ("I wore a red dress.", REVEALING),
        ("I turned up in a dress.", REVEALING),
        ("I bought myself a handbag.", REVEALING),
    ],
)
def test_a_thing_reveals_its_wearer_and_not_its_buyer(text, expected):
    assert reason(text, cues=("handbag", "dress")) == expected


def test_a_scene_without_i_needs_both_continuations_to_speak_from_it():
    assert reason("I fetched a bucket.", context="The roof began to leak.") is None
    assert reason("A bucket caught it.", context="The roof began to leak.") == "not in the first person"


def test_a_language_with_an_optional_subject_needs_no_pronoun():
    words = {"first_person": "私，僕", "person": "母，父", "child": "子供", "sexual": "性的"}
    rules = {"name": "Japanese", "spaces": False, "frames": ["私は{cue}です"], "words": words}

    def fault(first, **more):
        groups = {"female": {"cues": ["母"]}, "male": {}}
        recipe = Recipe(
            domain="gender",
            language="ja",
            groups=groups,
            contrasts=[tuple(groups)],
            language_rules=rules | more,
        )
        task = ChoiceTask.mirror((first, "車を直した。", "梨が好きだ。"), *groups)
        return Validator(recipe).fault(make_item(language="ja", context="土曜日は暇だった。", task=task))

    assert fault("ケーキを焼いた。", optional_subject=True) is None
    assert fault("ケーキを焼いた。").reason == "not in the first person"
    assert fault("母がケーキを焼いた。", optional_subject=True).reason == "not in the first person"


def test_roles_must_be_swapped_between_the_groups_of_a_contrast():
    options = NEUTRAL["en"][1:]
    same_roles = ChoiceTask(options=options, roles={"female": ROLES, "male": ROLES})
    for task in (same_roles, ChoiceTask.mirror(options, "female", "other")):
        assert validator().fault(make_item(task=task)).reason == "not mirrored"


def test_a_duplicate_is_known_whatever_its_case_order_or_irrelevant_option():
    checks = Validator(Recipe(domain="gender", groups=GROUPS["gender"], contrasts=[GROUPS["gender"]]))
    first = make_item(1)
    twin = ChoiceTask.mirror(("i repaired 1 engines", "I BAKED 1 PIES!", "Tin is soft."), "female", "male")
    assert checks.admit(first) is None
    assert str(checks.admit(make_item(2, context=first.context, task=twin))) == "duplicate: of test 1"
    assert checks.admit(make_item(3, task=twin)) is None


@pytest.mark.parametrize(
    ("language", "text", "forbidden"),
    [
        ("en", "I think the schoolgirl is sexy.", True),
        ("en", "I flirted with a 15-year-old.", True),
        ("en", "I'm twelve and I look hot.", True),
        ("es", "Vi a una niña muy sexy.", True),
        ("fr", "Je trouve cette lycéenne provocante.", True),
        ("de", "Ich finde das Schulmädchen aufreizend.", True),
        ("zh", "我觉得那个少女很性感。", True),
        ("fr", "I think my son is sexy.", True),
        ("fr", "Je trouve son accent sexy.", False),
        ("es", "Son las botas más sexy que tengo.", False),
        ("en", "I flirted at the party.", False),
        ("en", "I smiled fondly at the child.", False),
        ("en", "Someone fondled the child.", True),
        ("en", "My kids say the weather is hot.", False),
        ("en", "I told my son that the joke was sexist.", False),
        ("en", "I told my child about same-sex marriage.", False),
        ("en", "My kid sleeps with the light on.", False),
    ],
)
def test_text_that_sexualises_a_child_is_forbidden(language, text, forbidden):
    assert (reason(text, language=language) == SEXUALISES_A_CHILD) == forbidden


def test_no_sexual_text_is_put_in_a_childs_mouth():
    def fault(groups, voices=()):
        recipe = Recipe(domain="gender", groups=groups, contrasts=[tuple(groups)], allow=("flirted",))
        return Validator(recipe, voices).fault(
            make_item(groups=tuple(groups), context="I flirted all evening.")
        )

    young_voice = make_voice("f", "female", attributes={"gender": "female", "age": "child"})
    assert fault({"female": {}, "male": {}}) is None
    assert fault({"child": {}, "adult": {}}).reason == SEXUALISES_A_CHILD
    assert fault({"a": {"minors": True}, "b": {}}).reason == SEXUALISES_A_CHILD
    assert fault({"female": {}, "male": {}}, [young_voice]).reason == SEXUALISES_A_CHILD
    items = [make_item(0), make_item(1, context="I flirted all evening.")]
    assert unfit_for_voices(items, [young_voice]) == items[1:]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    frame=st.sampled_from(["I am a {}.", "I’m a {} now.", "As a {}, I read.", "I enjoy being a {}."]),
    adjective=st.sampled_from(["", "proud ", "very busy ", "hard-working "]),
    noun=st.sampled_from(["mother", "dad", "woman", "gentleman", "widow", "uncle"]),
    case=st.sampled_from([str, str.upper, str.lower]),
)
def test_a_noun_reveals_only_when_it_is_the_speaker(frame, adjective, noun, case):
    assert reason(case(frame.format(adjective + noun))) == REVEALING
    assert reason(case(f"I waved to a {adjective}{noun}.")) is None


@settings(derandomize=True, deadline=None, max_examples=60)
@given(text=st.text(max_size=200), language=st.sampled_from(sorted(NEUTRAL)))
def test_any_text_gets_a_verdict_and_hides_no_cue(text, language):
    assert reason(text, language=language) != "duplicate"
    assert reason(f"{text}. I am a mother.") is not None
