"""How long the console's pages take in Chromium, from the request to the load event, on a local stack.

python -m benchmarks.console
"""

from pathlib import Path
from statistics import median

from benchmarks.browser import chromium
from benchmarks.harness import environment, replay_tests, scratch, scripted_model, served_stack
from greenroom import AgentConfig, Greenroom, NewRun
from greenroom_cli.stack.home import Home

LOADS = 9


def furnish(client: Greenroom) -> dict[str, str]:
    config = AgentConfig(name="Benchmark", model="scripted", instructions="Answer briefly.")
    agent = client.push(config, replay_tests(200, "saved")).agent.id
    small = client.wait(client.start_run(agent).id).id
    large = client.wait(client.start_run(agent, NewRun(settings={"repeats": 10})).id).id
    return {
        "200 tests": f"/agents/{agent}/tests",
        "the editor": f"/agents/{agent}/tests/t7",
        "history": f"/agents/{agent}/history",
        "a run of 2,000 cases": f"/runs/{large}",
        "its failed cases": f"/runs/{large}?outcome=failed",
        "one of its results": f"/runs/{large}/results/1999",
        "its comparison with a run of 200": f"/runs/{large}/compare?baseline={small}",
    }


def main() -> None:
    with scratch() as folder, scripted_model(folder) as model_url, chromium() as browser:
        variables = environment(folder, model_url)
        with served_stack(variables, kafka=False) as client:
            pages, home = furnish(client), Home(Path(variables["GREENROOM_DATA_DIR"]))
            served = home.announced()
            assert served is not None
            page = browser.new_page(base_url=served.url)
            page.request.post("/sign-in", form={"key": home.key().get_secret_value()}, headers={"Origin": served.url})
            for name, address in pages.items():
                took = []
                for _ in range(LOADS):
                    reply = page.goto(address)
                    assert reply and reply.ok and page.url.endswith(address), name
                    took.append(page.evaluate("performance.getEntriesByType('navigation')[0].loadEventStart"))
                served_in = page.evaluate("performance.getEntriesByType('navigation')[0].responseEnd")
                print(
                    f"{name}: median {median(took):.0f} ms, first {took[0]:.0f} ms; last served in {served_in:.0f} ms"
                )


if __name__ == "__main__":
    main()
