import pytest
from playwright.sync_api import expect

from benchmarks.browser import chromium
from tests.console import browsing
from tests.support import PATIENCE

expect.set_options(timeout=PATIENCE * 1000)


# Playwright runs an event loop on this thread, so it has to end before any asynchronous test begins.
@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, local_stack):
    """Opens a page with a key. Whatever a page did that none may do fails the test."""
    complaints = []
    yield lambda key, url=local_stack.url, **options: browsing.signed_in(browser, url, key, complaints, **options)
    for context in browser.contexts:
        context.close()
    assert complaints == []


@pytest.fixture
def page(visit, local_team):
    return visit(local_team.key)
