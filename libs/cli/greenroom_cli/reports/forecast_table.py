from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from greenroom_cli.reports.report import percent
from greenroom_cli.terminal import printable, shortened
from greenroom_common.api.forecasts import Forecast

MOST_ROWS = 20


def print_forecast(forecast: Forecast, console: Console) -> None:
    asks = {draft.id: draft.conversation[-1].text for draft in forecast.drafts}
    table = Table("Topic", "Share", "Trend", "Thumbs down", "Covered", "Draft", box=box.SIMPLE_HEAD)
    for rank, topic in enumerate(forecast.topics):
        if rank < MOST_ROWS or topic.draft_id:
            table.add_row(
                Text(shortened(topic.label, 60)),
                percent(topic.share),
                topic.trend,
                percent(topic.thumbs_down),
                "yes" if topic.covered else "no",
                Text(shortened(asks.get(topic.draft_id or "", ""), 100)),
            )
    if table.rows:
        console.print(table)
    console.print(f"Conversations in {forecast.days} days: {forecast.conversations}. Drafts: {len(forecast.drafts)}.")
    if forecast.coverage is not None:
        console.print(f"The saved tests cover {percent(forecast.coverage)} of recent traffic.")
    if forecast.detail:
        console.print(Text(printable(forecast.detail)))
