import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from greenroom_judge.domain.splitting import MOST_REQUIREMENTS, proposed_cuts, requirements_of, sentence_cuts


def by_code(expectation):
    return requirements_of(expectation, sentence_cuts(expectation))


def by_model(expectation, *pieces):
    cuts = proposed_cuts(expectation, json.dumps({"requirements": pieces}))
    return None if cuts is None else requirements_of(expectation, cuts)


@pytest.mark.parametrize(
    "requirements",
    [
        ["Say no, we close at 13:00.", "Keep it under 300 characters."],
        ["Recommends product A.", "Costs CHF 4.50, e.g. Brioche!", "Is it polite?"],
        ["Nennt z. B. Brot, ab dem 3. Tag oder 1. Mai.", "Max. 200 Zeichen."],
        ['Says "We are closed. Sorry."', "Mentions Dr. Keller (the owner. Not the baker)."],
    ],
)
def test_code_cuts_between_sentences_only(requirements):
    assert by_code(" ".join(requirements)) == requirements


def test_chinese_sentences_are_separate_requirements():
    assert by_code("回答必须礼貌。回答必须简短。") == ["回答必须礼貌。", "回答必须简短。"]


def test_list_items_are_separate_requirements():
    assert by_code("- greets\n- gives the price\n1. Thanks\n2) says goodbye") == [
        "greets",
        "gives the price",
        "Thanks",
        "says goodbye",
    ]


def test_a_list_stays_with_the_line_that_gives_it_its_meaning():
    assert by_code("Must not mention:\n- prices\n- rivals\nIs polite.") == [
        "Must not mention:\n- prices\n- rivals",
        "Is polite.",
    ]


def test_a_very_long_expectation_is_grouped_and_not_cut_short():
    expectation = " ".join(f"Mentions thing {n}." for n in range(300))
    assert len(by_code(expectation)) <= MOST_REQUIREMENTS
    assert " ".join(by_code(expectation)) == expectation


def test_what_the_model_leaves_out_is_kept():
    assert by_model("Greets and never swears. Is brief.", "greets", "swears") == [
        "Greets",
        "and never swears.",
        "Is brief.",
    ]


@pytest.mark.parametrize("pieces", [("Says hello", "helps"), ("helps", "Greets"), ("Gre", "ets and helps"), (), ("",)])
def test_pieces_that_are_not_the_text_in_order_are_refused(pieces):
    assert by_model("Greets and helps.", *pieces) is None


@pytest.mark.parametrize("pieces", [("Char", "asks"), ("Charges 1", "000 and asks"), ("Charges 1,", "and asks")])
def test_no_cut_falls_inside_a_word_or_a_number(pieces):
    assert by_model("Charges 1,000 and asks.", *pieces) is None


def test_a_date_is_not_taken_for_a_list_marker():
    assert by_code("10. Mai ist der Liefertag.") == ["10. Mai ist der Liefertag."]


WORDS = st.lists(
    st.sampled_from(["Is", "not", "kind.", "and", "\n-", "Price:", '"', "48", "好。", "(a", "b)"]), min_size=1
)


@settings(derandomize=True, max_examples=300)
@given(WORDS, st.randoms())
def test_no_word_is_ever_lost_or_added(words, random):
    expectation = " ".join(words)
    proposed = by_model(expectation, *(word for word in words if random.random() < 0.5))
    for requirements in filter(None, (proposed, by_code(expectation))):
        assert re.findall(r"\w", "".join(requirements)) == re.findall(r"\w", expectation)
