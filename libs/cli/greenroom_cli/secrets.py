from collections.abc import Mapping

from pydantic import ValidationError

from greenroom import AgentConfig, Forbidden, Greenroom
from greenroom_cli.errors import UsageError
from greenroom_cli.terminal import say


def provide_secrets(client: Greenroom, agent: AgentConfig, values: Mapping[str, str]) -> None:
    """Stores each variable that a header names as a secret, bound to the origin that the header goes to."""
    stored = {(secret.name, secret.origin) for secret in client.secrets()} if agent.secrets else set()
    for name, origin in agent.secrets:
        if not values.get(name, "").strip():
            if (name, origin) not in stored:
                raise UsageError(f"The variable {name} is not set, and there is no secret of that name for {origin}.")
            say(f"Using the stored secret {name}: the variable is not set.")
            continue
        try:
            client.put_secret(name, origin, values[name])
        except ValidationError as error:
            raise UsageError(f"{name}: {error.errors()[0]['msg']}") from None
        except Forbidden:
            if (name, origin) not in stored:
                raise UsageError(f"Only an admin can store the secret {name} for {origin}. Ask one to.") from None
            say(f"Using the stored secret {name}: only an admin can replace it.")
