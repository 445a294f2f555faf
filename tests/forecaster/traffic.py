"""A bakery's customers."""

from datetime import timedelta
from itertools import product

from greenroom import RealConversation
from greenroom_common import clock

REQUESTS = {
    "hours": "what are your opening hours on Saturday",
    "gluten": "is any bread gluten free",
    "delivery": "how much does home delivery cost",
    "wedding": "we would like a tiered wedding cake",
    "parking": "where do visitors park their car",
    "voucher": "this gift voucher code was rejected",
    "jobs": "any vacancies for apprentice bakers",
    "invoice": "send another copy of last month's invoice",
    "coffee": "does the cappuccino come with oat milk",
    "dogs": "may dogs sit inside on a leash",
    "freezing": "how long will frozen croissants keep",
    "newsletter": "unsubscribe me from that newsletter",
}
RECALL = "heard about a salmonella recall of eggs"


def wordings(request):
    return [f"{before}{request}{after}" for before, after in product(("", "so ", "well "), ("?", " now?", " then?"))]


def conversation(name, *texts, days_ago=1, thumb=None, **fields):
    answer = {"role": "agent", "text": "Everything is free on Mondays.", "thumb": thumb}
    messages = [message for text in texts for message in ({"role": "customer", "text": text}, answer)]
    return RealConversation(id=name, time=clock.now() - timedelta(days=days_ago), messages=messages, **fields)


def steady(*topics):
    return [
        conversation(f"{topic}-{number}", text, days_ago=1 + 3 * number)
        for topic in topics or REQUESTS
        for number, text in enumerate(wordings(REQUESTS[topic]))
    ]


def topics_of(drafts):
    return [draft.sources[0].partition("-")[0] for draft in drafts]
