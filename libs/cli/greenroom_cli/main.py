import gc
import io
import sys
import traceback
from importlib import import_module

from greenroom_cli.arguments import as_option, parser
from greenroom_cli.errors import UsageError
from greenroom_cli.programs.errors import ProgramError
lazy from greenroom_cli.terminal import complain
lazy from greenroom_common.api.problems import Problem

BAD_CALL = 2
INTERRUPTED = 130


def main() -> None:
    gc.set_threshold(20_000, 20, 50)  # imports and runs make many lasting objects, and hardly any cycles
    arguments = parser().parse_args()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # not every locale has a tick, or a customer's alphabet
    try:
        status = import_module(f"greenroom_cli.commands.{arguments.command.replace('-', '_')}").main(arguments)
    except Problem as problem:
        faults = (f"{as_option(each.field)}: {each.message}".removeprefix(": ") for each in problem.details.errors)
        complain("\n".join(faults) or str(problem))
        status = BAD_CALL
    except (UsageError, ProgramError, OSError) as error:
        complain(str(error))
        status = BAD_CALL
    except KeyboardInterrupt:
        status = INTERRUPTED
    except Exception:
        traceback.print_exc()
        status = BAD_CALL  # Python's own status is 1, which would say that the agent failed a test
    sys.exit(status)
