from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from fastapi import FastAPI

from greenroom_common import web
from greenroom_common.api.organisations import NewOrganisation
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.requests.base import Services
from greenroom_gateway import routes
from greenroom_gateway.accounts import Accounts
from greenroom_gateway.context import Gateway
from greenroom_gateway.contract import completed
from greenroom_gateway.refusals import explain_refusals
from greenroom_gateway.watching import Watching

LOCAL_ORGANISATION = "org_local"


def public_app() -> FastAPI:
    app = web.application(
        title="Greenroom",
        version="1",
        summary="Tells a team what a change to their customer-facing AI agent really changed.",
        generate_unique_id_function=lambda route: route.name,
    )
    for module in iter_modules(routes.__path__, f"{routes.__name__}."):
        app.include_router(import_module(module.name).router)
    explain_refusals(app)
    generated = app.openapi
    app.openapi = cache(lambda: completed(generated()))  # type: ignore[method-assign]
    return app


async def wired_app(infrastructure: Infrastructure, services: Services) -> FastAPI:
    settings = infrastructure.settings
    accounts = Accounts(infrastructure.database, settings)
    if settings.local_key:
        await accounts.create_organisation(LOCAL_ORGANISATION, NewOrganisation(name="Local"))
        await accounts.add_key(LOCAL_ORGANISATION, settings.local_key.get_secret_value(), "owner")
    app = public_app()
    app.state.gateway = Gateway(
        settings, accounts, infrastructure.secrets, infrastructure.meter, services, Watching(services)
    )
    return app
