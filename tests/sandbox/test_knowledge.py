import json

from greenroom import AgentConfig
from greenroom_executor.tools import live
from tests.sandbox.acting import calls, uses
from tests.support import replay

DOCUMENTS = [
    {"title": "Eins", "text": "Bestellungen liefern wir in alle Häuser."},
    {"title": "Zwei", "text": "Die Versandkosten betragen fünf Franken."},
    {"title": "Tre", "text": "Le spedizioni vengono rimborsate entro due giorni."},
    {"title": "Four", "text": "We deliver wedding cakes. " + "Flour and water. " * 600 + "The end."},
]


def test_search_finds_inflected_words_in_german_italian_and_english(local_team):
    titles = {
        "Bestellung": "Eins",
        "Haus": "Eins",
        "Kosten": "Zwei",
        "spedizione": "Tre",
        "rimborsato": "Tre",
        "delivered cake": "Four",
        'title:"wedding" AND (*': "Four",
    }
    local_team.model.script = calls(*[("search_knowledge", {"query": query}) for query in [*titles, "xylophone", ""]])

    *found, unknown, empty = uses(local_team.preview(local_team.agent(knowledge=DOCUMENTS), replay()))

    assert [json.loads(use.result)[0]["title"] for use in found] == list(titles.values())
    assert unknown.result == empty.result == "Nothing was found. Try other words."


def test_browsing_lists_the_documents_and_reads_one_page_by_page(local_team):
    wrong = [{"document": 5}, {"document": 1, "page": 2}, {"document": "Eins"}, {"page": -1}]
    asked = [{}, {"document": 4}, {"document": "4", "page": 2}, *wrong]
    local_team.model.script = calls(*[("browse_knowledge", each) for each in asked])

    listed, first, second, *refused = uses(local_team.preview(local_team.agent(knowledge=DOCUMENTS), replay()))

    assert listed.result.splitlines()[1:] == ["1. Eins", "2. Zwei", "3. Tre", "4. Four"]
    assert "".join(page.result.partition("\n")[2] for page in (first, second)) == DOCUMENTS[3]["text"]
    assert [use.failed for use in refused] == [True] * len(wrong)


def test_the_index_is_built_once_for_a_revision_and_again_only_for_other_documents(local_team, monkeypatch):
    built, build = [], live.Knowledge
    monkeypatch.setattr(live, "Knowledge", lambda documents: built.append(len(documents)) or build(documents))
    local_team.model.script = calls(("search_knowledge", {"query": "Haus"}))
    agent = local_team.agent(replay(), knowledge=DOCUMENTS)

    results = local_team.run(agent, settings={"repeats": 20})
    for revision, documents in enumerate([DOCUMENTS, DOCUMENTS[:1]], 1):
        config = AgentConfig(name="new", model=local_team.model.name, knowledge=documents)
        local_team.client.revise_agent(agent, config, revision=revision)
        results += local_team.run(agent)

    assert built == [4, 1]
    assert ["Häuser" in use.result for result in results for use in uses(result)] == [True] * 22
