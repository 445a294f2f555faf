from datetime import UTC, datetime


def now() -> datetime:
    """The time in whole milliseconds, which is all that MongoDB keeps."""
    moment = datetime.now(UTC)  # noqa: TID251
    return moment.replace(microsecond=moment.microsecond // 1000 * 1000)
