import re
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from greenroom_cli.reports.report import Report
from greenroom_cli.reports.transcript import doings
from greenroom_cli.terminal import shortened
from greenroom_common.api.outcomes import Outcome

# An ungraded answer is an error, not a skip: CI would show a skip as green.
_ELEMENTS: dict[Outcome, str] = {
    "failed": "failure",
    "error": "error",
    "not_assessable": "error",
    "not_run": "skipped",
}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def junit_xml(report: Report, agent_name: str) -> bytes:
    run, counts = report.run, report.run.counts
    totals = {
        "tests": str(run.cases),
        "failures": str(counts.failed),
        "errors": str(counts.error + counts.not_assessable),
        "time": f"{((run.finished_at or run.started_at) - run.started_at).total_seconds():.3f}",
    }
    root = Element("testsuites", totals)
    suite = SubElement(root, "testsuite", totals, name=agent_name, skipped=str(counts.not_run))
    properties = SubElement(suite, "properties")
    for name, value in (("run", run.id), ("judge_model", run.judge_model), ("notice", report.notice)):
        SubElement(properties, "property", name=name, value=value)
    for result in report.results:
        trial = f" (trial {result.trial})" if run.settings.repeats > 1 else ""
        case = SubElement(
            suite,
            "testcase",
            classname=agent_name,
            name=f"{result.test_id}: {shortened(result.title, 120)}{trial}",
            time=f"{(result.finished_at - (result.started_at or result.finished_at)).total_seconds():.3f}",
        )
        if result.outcome in _ELEMENTS:
            faults = result.faults
            fault = SubElement(case, _ELEMENTS[result.outcome], type=result.outcome, message=shortened(faults[0], 300))
            fault.text = "\n".join(faults)
        SubElement(case, "system-out").text = "\n".join(
            line for turn in result.transcript for line in (f"{turn.role}: {turn.text}", *doings(turn, 3000))
        )
    indent(root)
    return _NOT_XML.sub("\ufffd", f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, "unicode")}\n').encode()
