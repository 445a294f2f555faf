"""Using a page as a person would, and what every page is checked for."""

import os
import subprocess
from functools import cache

from greenroom_cli.programs.cache import cached
from greenroom_cli.programs.conda import locate

AXE = "axe-core@4.14.2"


@cache
def _axe():
    def install(folder):
        npm = locate("npm", ["nodejs"])
        path = {"PATH": f"{npm.parent}{os.pathsep}{os.environ['PATH']}"}
        subprocess.run(
            [npm, "install", "--ignore-scripts", f"--prefix={folder}", AXE], check=True, env=os.environ | path
        )

    return (cached(AXE, "axe-core", install) / "node_modules/axe-core/axe.min.js").read_text()


def serious_faults(page):
    page.evaluate(_axe())
    return [
        (page.url, fault["id"], fault["nodes"][0]["html"][:200])
        for fault in page.evaluate(
            "axe.run({resultTypes: ['violations'], preload: false}).then(found => found.violations)"
        )
        if fault["impact"] in {"serious", "critical"}
    ]


def signed_in(browser, url, key, complaints, **options):
    """A page that adds to `complaints` each script error, breach of the policy, and request to another host."""
    page = browser.new_context(base_url=url, **{"viewport": {"width": 1280, "height": 800}, **options}).new_page()
    page.on("pageerror", lambda error: complaints.append(str(error)))
    page.on("console", lambda line: "Content Security Policy" in line.text and complaints.append(line.text))
    page.on("request", lambda request: request.url.startswith("http://127.0.0.1:") or complaints.append(request.url))
    page.on("dialog", lambda question: question.accept())
    if key:
        assert page.request.post("/sign-in", form={"key": key}, headers={"Origin": url}).ok
    return page


def press(page, name):
    page.get_by_role("button", name=name, exact=True).or_(page.get_by_role("link", name=name, exact=True)).first.click()
