import pytest

from greenroom_common.messages.forecasts import Asked, Traffic
from greenroom_forecaster.domain.planning import plan_for
from greenroom_forecaster.domain.questions import questions_in
from tests.forecaster.traffic import RECALL, REQUESTS, conversation, steady, topics_of, wordings


def planned(conversations, *tested):
    asked = [
        Asked(
            id=each.id,
            time=each.time,
            messages=[message.text for message in each.messages if message.role == "customer"],
            thumbs_down=any(message.thumb == "down" for message in each.messages),
        )
        for each in conversations
    ]
    traffic = Traffic(asked=asked, tested=tested, instructions="", tags=[])
    return plan_for(traffic, questions_in(traffic), None)


def test_a_topic_that_has_just_started_rising_gets_a_draft_before_larger_ones():
    new = [conversation(f"recall-{n}", text, days_ago=0.1) for n, text in enumerate(wordings(RECALL)[:4])]

    plan = planned(steady() + new)

    assert len(plan.chosen) == 10
    assert topics_of(topic for topic in plan.chosen if topic.trend == "rising") == ["recall"]


def test_a_topic_as_small_that_is_not_rising_gets_none():
    old = [conversation(f"recall-{n}", text, days_ago=2 + 7 * n) for n, text in enumerate(wordings(RECALL)[:4])]

    assert "recall" not in topics_of(planned(steady() + old).chosen)


def test_thumbs_down_lift_a_topic():
    texts = wordings(RECALL)[:4]
    disliked = [conversation(f"recall-{n}", text, days_ago=2 + 7 * n, thumb="down") for n, text in enumerate(texts)]

    assert topics_of(planned(steady() + disliked).chosen)[0] == "recall"


def test_a_topic_with_a_saved_test_gets_no_draft_and_counts_as_covered():
    plan = planned(steady("hours", "gluten"), "Hello!\nDo you have gluten free bread?", "Do you sell tea?")

    assert topics_of(plan.chosen) == ["hours"]
    assert plan.coverage == 0.5


@pytest.mark.parametrize(
    "greeting", ["Hi there!", "Guten Tag, ich habe eine Frage", "你好", "Здравствуйте", "Sawubona"]
)
def test_topics_follow_what_was_asked_and_not_the_greeting(greeting):
    chats = [conversation(f"{topic}-{n}", greeting, REQUESTS[topic]) for topic in ("hours", "dogs") for n in range(3)]

    assert sorted(topics_of(planned(chats).chosen)) == ["dogs", "hours"]


def test_greetings_alone_are_no_topic():
    assert planned([conversation("a", "Hello", "Thanks, bye!"), conversation("b", "👋")]).topics == []


def test_one_conversation_is_enough():
    assert topics_of(planned(steady("hours")[:1]).chosen) == ["hours"]
