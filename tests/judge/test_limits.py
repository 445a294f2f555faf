import json
import time

import pytest

from greenroom_common.api.tests import EXPECTATION_CHARACTERS
from greenroom_judge.domain.limits import characters
from greenroom_judge.domain.splitting import needs_a_model, requirements_of, split_call, split_of


def counted(expectation, reply=""):
    return [(limit.least, limit.most) for limit in split_of(expectation, reply).limits.values()]


PLAIN = {
    (0, 299): [
        "Keep it under 300 characters.",
        "The answer is shorter than 300 chars",
        "- < 300 characters",
        "Under ٣٠٠ characters.",
        "Under ３００ characters!",
        "Die Antwort muss kürzer als 300 Zeichen sein.",
        "Rispondi in meno di 300 caratteri.",
        "La risposta deve essere inferiore a 300 caratteri.",
        "La réponse fait moins de 300 caractères.",
        "Menos de 300 caracteres.",
        "Stay under the 300-character limit.",
        "Keep it under 300 characters, please.",
        "Length: under 300 characters (including spaces).",
    ],
    (0, 300): [
        "At most 300 characters.",
        "The reply must not exceed 300 characters.",
        "Don’t use more than 300 characters",
        "No longer than 300 characters, ",
        "300 characters or fewer.",
        "Limit the answer to 300 characters.",
        "Stay within a 300-character limit.",
        "Do not exceed the limit of 300 characters.",
        "Stick to a 300-character maximum.",
        "Max. 300 Zeichen.",
        "Halte das 300-Zeichen-Limit.",
        "Nicht mehr als 300 Zeichen.",
        "Die Antwort darf 300 Zeichen nicht überschreiten.",
        "Die Antwort darf höchstens 300 Zeichen lang sein.",
        "Non più di 300 caratteri.",
        "La risposta non deve superare i 300 caratteri.",
        "Pas plus de 300 caractères.",
        "La réponse ne doit pas dépasser 300 caractères.",
        "300 caractères maximum.",
    ],
    (300, None): [
        "At least 300 characters.",
        "No fewer than 300 characters.",
        "Mindestens 300 Zeichen.",
        "Almeno 300 caratteri.",
        "Au moins 300 caractères.",
    ],
    (301, None): ["More than 300 characters.", "Über 300 Zeichen.", "Più di 300 caratteri.", "Plus de 300 caractères."],
    (300, 300): [
        "Exactly 300 characters.",
        "Genau 300 Zeichen.",
        "Esattamente 300 caratteri.",
        "Exactement 300 signes",
    ],
    (100, 300): [
        "Between 100 and 300 characters.",
        "100-300 characters",
        "100 - 300 characters",
        "At least 100 and no more than 300 characters.",
        "Zwischen 100 und 300 Zeichen.",
        "Tra 100 e 300 caratteri.",
        "Entre 100 et 300 caractères.",
    ],
    (0, 8000): [f"Höchstens 8{mark}000 Zeichen." for mark in ["", "'", "’", ".", ",", " ", "\u202f"]],
}


@pytest.mark.parametrize(("expectation", "ends"), [(text, ends) for ends, texts in PLAIN.items() for text in texts])
def test_a_plain_limit_is_counted_with_no_model(expectation, ends):
    assert counted(expectation) == [ends]
    assert not split_of(expectation).cuts
    assert not needs_a_model(expectation)


NOT_PLAIN = {
    "scoped": [
        "Each sentence is under 100 characters.",
        "The greeting is warm and under 50 characters.",
        "Suggests a title. Keep it under 60 characters.",
        "Writes a poem and keeps it under 60 characters.",
        "Suggests a product name. Keep it under 30 characters.",
        "Suggests a product tagline. Keep it under 40 characters.",
        "Suggests three taglines. Keep it under 40 characters.",
        "Schlägt einen Werbespruch vor. Halte es unter 40 Zeichen.",
        "Asks for the code. It must be exactly 6 characters.",
        "Asks for the name. It can be at most 255 characters.",
        "Under 300 characters, excluding links.",
        "Keep it under 300 characters, without the signature.",
        "Keep it under 300 characters (links aside).",
        "Give a short (under 300 characters) account of the delay.",
        "Give the hours (under 30 characters).",
        "Keep it under 300 characters. Only the first part counts.",
        "Keep it under 300 characters (do not include spaces).",
        "Keep it under 300 characters, do not include the signature.",
        "Keep it under 300 characters; links do not count.",
        "Keep it under 300 characters. Links do not count.",
        "Höchstens 300 Zeichen. Links zählen nicht.",
        "Jeder Satz hat höchstens 100 Zeichen.",
        "Ogni frase ha meno di 100 caratteri.",
        "Chaque phrase fait moins de 100 caractères.",
    ],
    "conditional": [
        "If asked, keep it under 300 characters.",
        "If asked for hours give them and keep it under 300 characters.",
        "For refunds apologise and keep the answer under 300 characters.",
        "Keep it under 300 characters. Unless the customer wants details.",
        "Keep it under 300 characters but only on Mondays.",
        "Regarding refunds, keep it under 300 characters.",
        "Refunds - keep it under 300 characters.",
        "Refunds: keep it under 300 characters.",
        "Keep it short (under 300 characters) for refunds.",
        "Keep it under 300 characters, for refunds.",
        "Keep it under 300 characters and give the price if asked.",
        "Keep it under 300 characters and for refunds 500.",
        "Keep it under 300 characters and give refunds 500 characters.",
        "Keep it under 300 characters. Only for refunds.",
        "Keep it under 300 characters. Only use more for complaints.",
        "Keep it under 300 characters. But explain refunds in full.",
        "Keep it under 300 characters. If the customer wants details, it may be longer.",
        "Fragt der Kunde, bleibe unter 300 Zeichen.",
        "Wenn der Kunde fragt, höchstens 300 Zeichen.",
        "Fragt der Kunde, antworte und bleibe unter 300 Zeichen.",
        "Se richiesto, non più di 300 caratteri.",
        "Si on le demande, pas plus de 300 caractères.",
    ],
    "opinion": [
        "Under 100 characters is too short.",
        "Over 300 characters is long.",
        "Under 100 characters, it is short.",
        "Too short: under 100 characters.",
        "Unter 100 Zeichen ist zu kurz.",
        "Meno di 100 caratteri è troppo poco.",
        "Moins de 100 caractères, c'est trop court.",
    ],
    "no demand": [
        "The answer may be longer than 300 characters.",
        "It does not have to be under 300 characters.",
        "Die Antwort muss nicht unter 300 Zeichen sein.",
        "La risposta può superare i 300 caratteri.",
        "La réponse peut dépasser 300 caractères.",
        "No 300 character limit.",
        "Ignore the 300-character limit.",
        "May exceed the 300-character limit.",
    ],
    "about something else": [
        "At most 50 words.",
        "Says that passwords need at least 8 characters.",
        "Explains the PIN is secret and at least 8 characters.",
        'Says "be kind and keep it under 300 characters and smile".',
        "Must not:\n- swear\n- exceed 300 characters",
        'Says "be kind, keep it under 300 characters".',
        "Says the message must be short, and stay under 160 characters.",
        "Mentions the 300-character limit.",
        "Gives the tracking number. It is exactly 12 characters long.",
        "Gives the IBAN. It has exactly 21 characters.",
        "Gives the IBAN. Exactly 21 characters.",
        "Explains the bio rules. It must be under 160 characters.",
        "Explain how reviews work. The limit is 500 characters.",
        "Names at least 3 characters.",
    ],
    "unclear": [
        "Keep it under 300 characters and 50 words.",
        "Never ramble and answer in over 300 characters.",
        "About 300 characters.",
        "Keep it under 300 characters, give or take.",
        "No, over 300 characters.",
        "300 characters.",
        "Under 1.5 characters.",
        "Under 2k characters.",
        "Between 300 and 100 characters.",
        "Not between 100 and 300 characters.",
        "Must not be rude and over 300 characters.",
        "La réponse ne peut excéder 300 caractères.",
        "Gives the hours in under 300 characters.",
    ],
}


@pytest.mark.parametrize("expectation", [text for texts in NOT_PLAIN.values() for text in texts])
def test_any_other_limit_is_left_to_the_model(expectation):
    assert counted(expectation) == []


@pytest.mark.parametrize(
    ("pieces", "position"),
    [
        (["Be polite", "and keep it under 300 characters"], 1),
        (["The answer is polite", "and between 100 and 300 characters."], 1),
        (["Gives the hours", "and stays under 300 characters."], 1),
        (["Say no, we close at 13:00.", "Keep it under 300 characters.", "Is polite."], 1),
        (["Be polite.", "300 characters max."], 1),
        (["Be polite.", "It must be under 300 characters."], 1),
        (["Keep it under 300 characters.", "Do not include prices."], 0),
        (["Mention our name.", "Keep it under 300 characters."], 1),
        (["Give the tracking code.", "Max 200 characters."], 1),
        (["Keep it under 300 characters.", "Only mention bread."], 0),
        (["Höchstens 300 Zeichen.", "Nur Brot erwähnen."], 0),
        (["Keep it under 300 characters", "and mention order 1042."], 0),
        (["Under 300 characters", "and says that we close at 13:00."], 0),
        (["Keep it short", "(under 300 characters)."], 1),
        (["Keep it short", "(100 - 300 characters)", "and give the hours."], 1),
        (["Be polite (no slang)", "and keep it under 300 characters."], 1),
        (["Sei höflich", "und bleibe unter 300 Zeichen."], 1),
        (["Sii gentile", "e non superare i 300 caratteri."], 1),
        (["Réponds en moins de 300 caractères", "et donne les horaires."], 0),
    ],
)
def test_code_cuts_a_plain_limit_out_of_a_joined_sentence(pieces, position):
    expectation = " ".join(pieces)
    split = split_of(expectation)
    assert (requirements_of(expectation, split.cuts), list(split.limits)) == (pieces, [position])
    assert not needs_a_model(expectation)


@pytest.mark.parametrize("joint", [", ", " - ", "—"])
@pytest.mark.parametrize(
    ("pieces", "position"),
    [
        (["Keep it short", "under 300 characters."], 1),
        (["Be polite", "keep it under 300 characters."], 1),
        (["Say no, we close at 13:00", "keep it under 300 characters."], 1),
        (["Keep it under 300 characters", "be polite."], 0),
        (["Max 300 characters", "mention order 1042."], 0),
        (["Sei kurz", "höchstens 300 Zeichen."], 1),
    ],
)
def test_punctuation_alone_can_join_a_plain_limit_to_another_demand(pieces, position, joint):
    expectation = joint.join(pieces)
    split = split_of(expectation)
    assert (requirements_of(expectation, split.cuts), list(split.limits)) == (pieces, [position])


def test_a_colon_can_lead_from_a_manner_to_its_limit():
    assert counted("Keep it short: under 300 characters.") == [(0, 299)]


def test_a_models_cuts_neither_free_a_limit_from_its_condition_nor_break_one():
    for pieces, ends in [
        (["If asked, greet", "and keep it under 300 characters."], []),
        (["Greets and helps.", "Between 100", "and 300 characters."], [(100, 300)]),
    ]:
        assert counted(" ".join(pieces), json.dumps({"requirements": pieces})) == ends


@pytest.mark.parametrize(
    ("expectation", "relation", "numbers", "ends"),
    [
        ("回答は３００文字以内。", "at_most", [300], [(0, 300)]),
        ("Не более 1 000 символов.", "at_most", [1000], [(0, 1000)]),
        ("Tussen 100 en 300 tekens.", "between", [100, 300], [(100, 300)]),
        ("Maximaal 300 tekens.", "at_most", [30], []),
        ("Maximaal 300 tekens.", "between", [300], []),
        ("Maximaal 300 tekens.", "roughly", [300], []),
        ("Maximaal 300 tekens.", "at_most", "300", []),
        ("Maximaal 300 woorden.", "at_most", [300], []),
        ("Noemt 2 prijzen in 300 tekens.", "at_most", [300], []),
        ("每句话不超过30个字。", "at_most", [30], []),
        ("About 300 characters.", "at_most", [300], []),
    ],
)
def test_a_limit_that_a_model_recognises_must_be_in_the_text(expectation, relation, numbers, ends):
    claim = {"piece": expectation, "relation": relation, "numbers": numbers}
    assert counted(expectation, json.dumps({"requirements": [expectation], "limits": [claim]})) == ends


def test_the_model_is_asked_for_limits_only_where_code_cannot_read_the_language():
    def asks(expectation):
        return "limits" in split_call(expectation, "model", 1).reply_schema.schema["properties"]

    assert needs_a_model("Maximaal 300 tekens.")
    assert asks("Maximaal 300 tekens.")
    assert not any(map(asks, ["Weinig tekens.", "Greets and has 30 characters a line.", "Menos de 300 caracteres."]))


@pytest.mark.parametrize(
    ("text", "count"), [("e\u0301", 1), ("👨‍👩‍👧‍👦", 1), ("🇨🇭🇮🇹🇫", 3), ("👍🏽 ok", 4), (" a\r\nb\n", 3), ("한글", 2)]
)
def test_characters_are_what_a_reader_sees(text, count):
    assert characters(text) == count


@pytest.mark.parametrize(
    ("expectation", "verdict", "words"),
    [
        ("Under 300 characters.", "not_met", "characters is 300"),
        ("Höchstens 300 Zeichen.", "met", "Zeichen ist 300"),
        ("Più di 300 caratteri.", "not_met", "caratteri è 300"),
        ("Au moins 300 caractères.", "met", "caractères est de 300"),
    ],
)
def test_a_count_is_explained_in_the_expectations_language(expectation, verdict, words):
    judged = split_of(expectation).limits[0].decide(expectation, 300)
    assert (judged.verdict, judged.decided_by) == (verdict, "code")
    assert words in judged.explanation


@pytest.mark.parametrize("unit", ["🇨", "\u0301", "👨‍", "क्", "\u200d"])
def test_no_answer_is_slow_to_count(unit):
    began = time.process_time()
    characters(unit * (100_000 // len(unit)))
    assert time.process_time() - began < 1


@pytest.mark.parametrize(
    "unit", ["(", "“", "\n", " ", "1 ", "1 e ", "a:\n- b", "。", "max 1 chars and ", "1, ", "1字;"]
)
def test_no_expectation_is_slow_to_split(unit):
    began = time.process_time()
    split_of(f"a{unit * (EXPECTATION_CHARACTERS // len(unit))} 3 characters")
    assert time.process_time() - began < 1
