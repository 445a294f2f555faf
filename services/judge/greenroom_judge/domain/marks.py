from greenroom_common.api.judging import NewMark
from greenroom_common.api.outcomes import Verdict
from greenroom_common.api.problems import Invalid

_OPPOSITES: dict[Verdict, Verdict] = {"met": "not_met", "not_met": "met"}


def should_be(verdict: Verdict, mark: NewMark) -> Verdict:
    meant = mark.should_be or (verdict if mark.right else _OPPOSITES.get(verdict))
    if meant is None:
        raise Invalid.field("should_be", "Say whether it should have been `met` or `not_met`")
    if (meant == verdict) != mark.right:
        raise Invalid.field("should_be", f"The verdict is {verdict}, so this contradicts `right`")
    return meant
