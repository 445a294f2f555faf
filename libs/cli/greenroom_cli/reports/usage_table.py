from collections.abc import Mapping
from decimal import Decimal

from rich import box
from rich.console import Console
from rich.table import Table

from greenroom_cli.reports.report import amount
from greenroom_cli.terminal import printable, shortened
from greenroom_common.api.budgets import UsageReport


def print_usage(report: UsageReport, agent_names: Mapping[str, str], console: Console) -> None:
    if report.lines:
        table = Table("Agent", "For", "Model or tool", box=box.SIMPLE_HEAD, show_edge=False)
        for title in ("Calls", "Tokens in", "Tokens out", "Cost"):
            table.add_column(title, justify="right", no_wrap=True)
        for line in report.lines:
            agent, usage = agent_names.get(line.agent_id, line.agent_id), line.usage
            counts = (f"{count:,}" for count in (usage.calls, usage.input_tokens, usage.output_tokens))
            table.add_row(shortened(agent, 40), line.purpose, shortened(line.item, 60), *counts, amount(usage.cost))
        console.print(table)
        console.print()
    allowances = report.allowances
    console.print(f"Cost in {report.month}: {amount(report.cost)}", style="bold")
    console.print(f"Credits: {_used(report.credits_used, allowances.credits)}")
    console.print(f"Messages: {_used(report.messages_used, allowances.messages)}")
    for agent_id, limit in allowances.agent_messages.items():
        used = sum(line.usage.calls for line in report.lines if (line.agent_id, line.purpose) == (agent_id, "message"))
        console.print(printable(f"Messages of {agent_names.get(agent_id, agent_id)}: {_used(used, limit)}"))


def _used(used: Decimal | int, limit: Decimal | int | None) -> str:
    return f"{amount(Decimal(used))} used" + (", no limit" if limit is None else f" of {amount(Decimal(limit))}")
