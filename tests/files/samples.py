from greenroom import ReplayTest, SimulationTest

AWKWARD = [
    "007", "no", "13:00", "null", "1e3", "=SUM(A1)", "'=1", "-5", "@home", "#N/A", " padded ", "ends\n", "a\r\nb\rc",
    'say "hi"; a,b\tc', "Order #12: late", "Grüße 😀 \u2028\x85", "bell\x07", "_x000D_", "_x005F_x0041_", "[1]",
    "one\nAgent: two", "\ufeffmark", "${HOME}",
]  # fmt: skip


def replay(test_id, *texts, **fields):
    turns = [{"role": ("customer", "agent")[n % 2], "text": text} for n, text in enumerate(texts)]
    return ReplayTest(id=test_id, conversation=turns, expectation=texts[0], **fields)


FREE_FORM = {"zip": "007", "n": 12, "text": "12", "tiny": 1e-9, "huge": 2**62, "on": False, "none": None, "<<": "x"}
TESTS = [
    *(replay(f"{n:03}", text) for n, text in enumerate(AWKWARD)),
    *(replay(f"chat{n}", text, "Yes?", text) for n, text in enumerate(AWKWARD)),
    replay("tagged", "Hi", tags=["a, b", "007", "[x]"]),
    replay(
        "tools",
        "Refund me",
        tags=["money", "no"],
        mocks=[{"tool": "refund", "arguments": FREE_FORM, "result": FREE_FORM}, {"tool": "refund", "error": "500"}],
        tool_checks=[{"tool": "refund", "called": False}],
    ),
    SimulationTest(
        id="late", name="1.10", customer="no", goal="=A1", criteria="x\n", first_message="+41", max_turns=2,
        allow_read_only=True,
    ),
]  # fmt: skip
