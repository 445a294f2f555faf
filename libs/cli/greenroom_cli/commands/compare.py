from argparse import Namespace
from pathlib import Path

from greenroom_cli.environment import read_settings
from greenroom_cli.errors import UsageError
from greenroom_cli.reports.comparison_table import print_comparison
from greenroom_cli.reports.markdown import comparison_markdown
from greenroom_cli.reports.outputs import Outputs
from greenroom_cli.reports.report import SOME_FAILED, is_report_file, read_report
from greenroom_cli.stack.access import connection
from greenroom_common.api.comparisons import Comparison
from greenroom_common.api.results import OPINION_NOTICE
from greenroom_common.comparing.comparison import compare


def main(arguments: Namespace) -> int:
    sides = [arguments.before, arguments.after]
    files = [Path(side) for side in sides if is_report_file(side)]
    outputs = Outputs(arguments, files)
    if len(files) == 1:
        raise UsageError("Compare two runs by their ids, or two report files.")
    if files:
        comparison = _of_files(*files)
    else:
        with connection(arguments.server, read_settings(), needs_model=False) as client:
            comparison = client.compare(arguments.after, arguments.before)
    outputs.write_json(comparison)
    outputs.write("markdown", lambda: comparison_markdown(comparison))
    print_comparison(comparison, outputs.console)
    outputs.console.print(OPINION_NOTICE, style="dim")
    return SOME_FAILED if comparison.regressed else 0


def _of_files(before_file: Path, after_file: Path) -> Comparison:
    (_, before), (report, after) = read_report(before_file), read_report(after_file)
    if report.comparison and report.comparison.baseline_run_id == before.run.id:
        return report.comparison
    return compare(before, after, None)
