import pytest

from greenroom_forecaster.domain.personal_details import without_details, without_rare_names


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("My name is Zebulon Quarrington and I need bread", "My name is [name] and I need bread"),
        ("my name is zebulon quarrington, any rye?", "my name is [name], any rye?"),
        ("Maria van der Berg ordered it", "[name] ordered it"),
        ("Hier ist Frau Özdemir.", "Hier ist Frau [name]."),
        ("Mi chiamo Gianna Esposito", "Mi chiamo [name]"),
        ("Write to z.q+shop@mail.example.org.", "Write to [email]."),
        ("Call +44 (0)20 7946 0958 or 0171/2345678", "Call [number] or [number]"),
        ("Call (415) 555-0134 or 06.12.34.56.78", "Call [number] or [number]"),
        ("Card 4111 1111 1111 1111, the one ending in 1111", "Card [number], the one ending in [number]"),
        ("IBAN DE89 3704 0044 0532 0130 00 please", "IBAN [number] please"),
        ("Where are order 4471, #88 and AB-12345?", "Where are order [number], [number] and [number]?"),
        ("Send it to 221B Baker Street, London NW1 6XE today", "Send it to [address] today"),
        ("Bitte an Lindenstraße 12a, 10969 Berlin liefern", "Bitte an [address] liefern"),
        ("Abito in Via Giuseppe Verdi 8, 20121 Milano", "Abito in [address]"),
        ("J'habite 12 rue de la Paix", "J'habite [address]"),
        ("Send it to PO Box 123 or nw1 6xe", "Send it to [address] or [address]"),
        ("abito in via roma 12 a milano", "abito in [address] a milano"),
        ("An die Straße des 17. Juni 135 bitte", "An die [address] bitte"),
        ("Where are orders 4471 and 4472?", "Where are orders [number]?"),
        ("I used 4111,1111,1111,1111 today", "I used [number] today"),
        ("Name: Okoro, Zebulon", "Name: [name]"),
        ("Tel:01712345678", "Tel:[number]"),
        ("Call 0171\u00a0234\u00a05678 or 415\u2011555\u20110134", "Call [number] or [number]"),
        ("Card 4111\u202f1111\u202f1111\u202f1111 or card ****1111", "Card [number] or card [number]"),
        ("I paid with 4111 1111 1111 1111 €50", "I paid with [number] €50"),
        ("Order ID: 4471 or order ab12cd34", "Order ID: [number] or order [number]"),
        ("The order number was 4471", "The order number was [number]"),
        ("My name is: Zebulon Okoro", "My name is: [name]"),
        ("my  name is\nzebulon", "my name is\n[name]"),
        ("My name is Dr. Okoro", "My name is Dr. [name]"),
        ("My name is J. Okoro", "My name is [name]"),
    ],
)
def test_a_personal_detail_is_replaced(text, left):
    assert without_details(text) == left
    assert without_details(left) == left


@pytest.mark.parametrize(
    "text",
    [
        "Are you open 7:00-13:00 or 7.00-13.00?",
        "I was charged $120.50 for 2 cakes 3 days ago",
        "I'm waiting for my card, and this is urgent",
        "Can I order 12 rolls?",
        "Is it 12 500 €?",
        "Danke, Sie haben mir geholfen",
    ],
)
def test_times_prices_and_amounts_stay(text):
    assert without_details(text) == text


def test_what_the_instructions_say_is_public():
    assert without_details("Gives 030 123456, not 030 654321", "Call 030 123456.") == "Gives 030 123456, not [number]"
    assert without_details("Gives 030\u00a0123456", "Call 030\u00a0123456.") == "Gives 030 123456"


def test_a_name_that_nothing_announces_is_replaced_if_no_other_customer_uses_it():
    common = {"Saturday", "Torte"}.__contains__

    assert without_rare_names("Cake for Xanthe on Saturday", common) == "Cake for [name] on Saturday"
    assert without_rare_names("Eine Torte mit Mohn für Xanthe Okoro", common) == "Eine Torte mit Mohn für [name]"
