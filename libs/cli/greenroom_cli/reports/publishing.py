from greenroom_cli.reports.junit import junit_xml
from greenroom_cli.reports.outputs import Outputs
from greenroom_cli.reports.report import Report


def write_files(report: Report, agent_name: str, outputs: Outputs) -> None:
    if outputs.wants("json"):
        outputs.write("json", f"{report.model_dump_json(indent=2)}\n".encode())
    if outputs.wants("junit"):
        outputs.write("junit", junit_xml(report, agent_name))
