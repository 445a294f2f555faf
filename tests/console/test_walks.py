import re

from playwright.sync_api import expect

from benchmarks.scripted_model import ANSWER
from greenroom import RealConversation, Tool
from greenroom.files import read_tests
from greenroom_cli.commands.demo import EDIT
from tests.console.bakery import following_the_prompt
from tests.console.browsing import press, serious_faults
from tests.forecaster.traffic import steady
from tests.support import replay

REFUND = Tool(name="refund", kind="api", url="https://shop.example/refunds")


def test_from_an_empty_agent_to_a_compared_run(page, local_team):
    local_team.model.script = following_the_prompt("")
    page.goto("/")
    for label, text in {"Name": "Bakery", "Model": local_team.model.name, "Instructions": EDIT[0]}.items():
        page.get_by_label(label).fill(text)
    press(page, "Create agent")
    expect(page.get_by_role("heading", name="Playground")).to_be_visible()
    expect(page.get_by_role("link", name="History")).to_be_hidden()
    page.locator("#tests-group summary").click()
    press(page, "Tests")
    expect(page.get_by_role("heading", name="No tests yet")).to_be_visible()
    expect(page.get_by_text("Add test")).to_have_count(0)
    press(page, "Set up")
    for step in (2, 3, 4):
        press(page, "Next")
        page.wait_for_url(f"**/guide/{step}")
    page.get_by_label("Customer's message").fill("When do you close on Saturday?")
    page.get_by_label("Expectation").fill("Says that we close at 13:00.")
    press(page, "Save test")
    press(page, "Run all")
    expect(page.get_by_role("heading", name="100% passed")).to_be_visible()

    press(page, "Configure")
    page.get_by_label("Instructions").fill(EDIT[1])
    press(page, "Save as a new revision")
    expect(page.get_by_text("The agent is saved.")).to_be_visible()
    press(page, "Tests")
    press(page, "Run all")
    press(page, "See what changed")

    expect(page.get_by_role("heading", name="1 confirmed regression")).to_be_visible()
    expect(page.locator("ins")).to_have_text(f"+ {EDIT[1]}")
    expect(page.locator(".reference .text")).to_contain_text(["until 13:00", "until 16:00"])
    press(page, "Failed")
    expect(page.locator("mark")).to_have_text("until 16:00")
    press(page, "Wrong")
    expect(page.get_by_role("button", name="Wrong", pressed=True)).to_be_visible()
    assert [each.verdicts for each in local_team.client.agreement()] == [1]


def test_from_a_chat_to_a_saved_test(page, local_team):
    agent = local_team.agent()
    messages = [{"role": "customer", "text": "Open on Sunday?"}, {"role": "agent", "text": "Always.", "thumb": "down"}]
    local_team.client.add_conversations(agent, [RealConversation(id="c 1?", messages=messages)])
    page.goto(f"/agents/{agent}/chats")
    press(page, "Open on Sunday?")
    press(page, "Save as test")

    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_label("Expectation")).to_have_value("Answers the question. Stays polite.")
    expect(dialog).to_contain_text(re.compile(r"Original answer\s*Thumbs down\s*Always"))
    press(dialog, "Auto")
    expect(dialog.get_by_label("Remove the tag scripted")).to_be_visible()
    press(dialog, "Try this test")
    expect(dialog.locator("#trial")).to_contain_text(ANSWER)
    assert [each.preview for each in local_team.client.conversation_traces(agent, "c 1?").results] == [True]
    assert serious_faults(page) == []
    press(dialog, "Save test")

    expect(page.get_by_role("link", name="Saved as test")).to_be_visible()
    expect(page.get_by_text("1 test", exact=True)).to_be_visible()
    (saved,) = local_team.client.tests(agent)
    assert (saved.origin.conversation_id, saved.definition.tags) == ("c 1?", ["scripted"])


def test_a_playground_answer_becomes_a_test_and_the_form_beside_it_keeps_its_text(page, local_team):
    page.goto(f"/agents/{local_team.agent()}")
    page.get_by_label("Instructions").fill("Not saved yet.")
    page.get_by_label("Your message").fill("Hello?")
    page.keyboard.press("Enter")
    expect(page.locator("#playground")).to_contain_text(ANSWER)
    expect(page.get_by_label("Instructions")).to_have_value("Not saved yet.")
    expect(page.get_by_label("Your message")).to_be_focused()
    press(page, "Save as test")
    press(page, "Save test")
    expect(page.get_by_role("link", name="Saved as test")).to_be_visible()
    expect(page.get_by_label("Instructions")).to_have_value("Not saved yet.")


def test_through_a_forecast(page, local_team):
    agent = local_team.agent()
    local_team.client.add_conversations(agent, steady("hours", "gluten"))
    page.goto(f"/agents/{agent}/forecasts")
    press(page, "Predict future chats")
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(2)
    page.get_by_role("checkbox").last.uncheck()
    draft = page.locator(".drafts details").first
    draft.locator("summary").click()
    draft.get_by_label("Customer's message").fill("My own question")
    draft.get_by_label("Expectation").fill("My own expectation")
    press(draft, "Remove the tag scripted")
    press(page, "Save selected tests")

    expect(page.get_by_text("The selected tests are saved.")).to_be_visible()
    assert [(each.definition.texts, each.definition.tags) for each in local_team.client.tests(agent)] == [
        (["My own question", "My own expectation"], [])
    ]


def test_the_editor_adds_and_removes_pairs_and_keeps_what_it_does_not_show(page, local_team):
    test = replay("\nTwo\nlines", id="t", tags=["a, b"], mocks=[{"tool": "refund", "result": "done"}])
    agent = local_team.agent(test, tools=[REFUND])
    page.goto(f"/agents/{agent}/tests")
    press(page, "Edit")
    for pairs in (1, 2):
        press(page, "Add earlier messages")
        expect(page.locator(".pair")).to_have_count(pairs)
    for label in ("Customer", "Agent"):
        page.locator(".pair").last.get_by_label(label).fill(f"{label} 2")
    press(page, "Remove these messages")
    expect(page.locator(".pair")).to_have_count(1)
    press(page, "Save test")

    expect(page.get_by_text("The test is saved.")).to_be_visible()
    saved = local_team.client.test(agent, "t").definition
    assert (saved.texts[:3], saved.tags, saved.mocks) == (
        ["Customer 2", "Agent 2", "\nTwo\nlines"],
        test.tags,
        test.mocks,
    )


def test_typed_text_survives_a_conflict_and_a_lost_connection(page, local_team):
    agent = local_team.agent(replay(id="t"))
    page.goto(f"/agents/{agent}/tests")
    press(page, "Edit")
    page.get_by_label("Expectation").fill("Mine")
    expect(page.get_by_text("4 / 8,000")).to_be_visible()
    local_team.client.edit_test(agent, "t", replay(id="t", expectation="Theirs"), version=None)
    press(page, "Save test")
    expect(page.get_by_role("alert")).to_contain_text("Someone else has changed this")
    page.context.set_offline(True)
    press(page, "Save test")
    expect(page.get_by_role("alert")).to_contain_text("did not answer")
    expect(page.get_by_label("Expectation")).to_have_value("Mine")


def test_a_simulation_is_added_found_run_and_deleted(page, local_team):
    page.goto(f"/agents/{local_team.agent(replay())}/tests")
    press(page, "Add simulation")
    for name, text in {"name": "Late", "customer": "Calm", "goal": "A refund", "criteria": "Is polite."}.items():
        page.locator(f"dialog [name={name}]").fill(text)
    press(page, "Save test")
    expect(page.get_by_text("Can use up to 6 messages.")).to_be_visible()
    page.get_by_role("searchbox").fill("refund")
    page.keyboard.press("Enter")
    expect(page.locator("#test-list li")).to_have_count(1)
    press(page, "Run this test")
    expect(page.locator("#test-list")).to_contain_text("Passed")
    press(page, "Delete")
    expect(page.locator("#test-list")).to_contain_text("Saturday")
    expect(page.locator("#test-list li")).to_have_count(1)


def test_a_spreadsheet_is_imported_whole_or_not_at_all_and_exported(page, local_team):
    def upload(content):
        page.get_by_label("File").set_input_files({"name": "t.csv", "mimeType": "text/csv", "buffer": content})
        press(page.get_by_role("dialog"), "Import")

    agent = local_team.agent()
    page.goto(f"/agents/{agent}/tests")
    press(page, "Import")
    upload(b"message;expectation\nHello;Greets\nBye;\n")
    expect(page.get_by_role("alert")).to_contain_text("expectation")
    assert local_team.client.agent(agent).test_count == 0
    upload(b"message;expectation\n=SUM(A1);Greets\n")
    press(page, "Done")
    with page.expect_download() as download:
        press(page, "Export for Excel")
    assert read_tests(download.value.path().read_bytes(), "t.xlsx").tests[0].texts == ["=SUM(A1)", "Greets"]


def test_a_sheet_without_tags_or_checks_leaves_the_saved_ones(page, local_team):
    test = replay("Hello", tags=["kept"], tool_checks=[{"tool": "refund"}])
    agent = local_team.agent(test, tools=[REFUND])
    page.goto(f"/agents/{agent}/import")
    page.get_by_label("File").set_input_files(
        {"name": "t.csv", "mimeType": "text/csv", "buffer": b"Q,A\nHello,Greets\n"}
    )
    press(page, "Import")
    page.get_by_text("My columns have other titles", exact=True).click()
    expect(page.get_by_role("alert")).to_contain_text("Name yours under")
    page.get_by_label("Column of the message").fill("Q")
    page.get_by_label("Column of the expectation").fill("A")
    press(page, "Import")
    expect(page.get_by_text("Updated: 1")).to_be_visible()
    saved = next(local_team.client.tests(agent)).definition
    assert (saved.expectation, saved.tags, saved.tool_checks) == ("Greets", test.tags, test.tool_checks)


def test_a_long_list_goes_on_with_its_filter(page, local_team):
    agent = local_team.agent()
    local_team.client.import_tests(agent, [replay(f"Question {n}", tags=["most"] * (n > 0)) for n in range(53)])
    page.goto(f"/agents/{agent}/tests?tag=most")
    press(page, "Show more")
    expect(page.locator("#test-list .title")).to_have_text(["Question 51", "Question 52"])


def test_saving_an_agent_changes_only_what_was_edited(page, local_team):
    agent = local_team.agent(
        tools=[REFUND], guardrails=["Two\nlines"], knowledge=[{"title": "All", "text": "x" * 200_000}]
    )
    before = local_team.client.agent(agent).config
    page.goto(f"/agents/{agent}")
    page.get_by_text("Tools, knowledge and procedures").click()
    rest = page.get_by_label("As YAML")
    rest.fill(f"{rest.input_value()}temperature: 0.5\n")
    press(page, "Save as a new revision")
    expect(page.get_by_text("The agent is saved.")).to_be_visible()
    assert local_team.client.agent(agent).config == before.model_copy(update={"temperature": 0.5})


def test_an_admin_manages_keys_members_secrets_and_budgets(page, local_team):
    def save(section, **fields):
        page.goto(f"/admin/{section}")
        for field, text in fields.items():
            page.locator(f"main [name={field}]").fill(text)
        page.locator("main .primary").click()
        expect(page.locator(".notice.good")).to_be_visible()

    client = local_team.client
    save("members", subject="lead")
    save("secrets", name="TILL", origin="https://till.example", value="hidden")
    save("budgets", messages="70")
    save("keys", name="Reader")
    expect(page.locator("#new-key")).to_contain_text("grk_")
    press(page.get_by_role("listitem").filter(has_text="Reader"), "Revoke")
    expect(page.get_by_text("Revoked")).to_be_visible()
    assert [each.subject for each in client.members()] == ["lead"]
    assert ([each.name for each in client.secrets()], client.allowances().messages) == (["TILL"], 70)
