from greenroom_common.api.suites import Imported


def import_in_words(imported: Imported) -> str:
    agent = f"{imported.agent.name}, {'now ' * imported.revised}at revision {imported.agent.revision}"
    counts = (f"{len(getattr(imported, fate))} {fate}" for fate in ("created", "updated", "unchanged", "deleted"))
    return f"{agent}. Tests: {', '.join(counts)}."
