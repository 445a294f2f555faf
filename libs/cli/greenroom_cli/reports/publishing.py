from greenroom_cli.reports.comparison_table import print_comparison
from greenroom_cli.reports.junit import junit_xml
from greenroom_cli.reports.markdown import report_markdown
from greenroom_cli.reports.outputs import Outputs
from greenroom_cli.reports.report import Report
from greenroom_cli.reports.table import print_results


def write_files(report: Report, agent_name: str, outputs: Outputs) -> None:
    outputs.write_json(report)
    outputs.write("junit", lambda: junit_xml(report, agent_name))
    outputs.write("markdown", lambda: report_markdown(report))


def publish(report: Report, agent_name: str, outputs: Outputs, *, transcripts: bool = False) -> None:
    write_files(report, agent_name, outputs)
    print_results(report, outputs.console, transcripts=transcripts)
    if report.comparison:
        print_comparison(report.comparison, outputs.console)
