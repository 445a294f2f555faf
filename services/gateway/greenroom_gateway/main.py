import asyncio
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from fastapi import FastAPI
from starlette.middleware.cors import CORSMiddleware

from greenroom_common import web
from greenroom_common.api.organisations import NewOrganisation
from greenroom_common.infrastructure import Infrastructure
from greenroom_common.requests.base import Services
from greenroom_gateway import routes
from greenroom_gateway.accounts import LOCAL_ORGANISATION, Accounts
from greenroom_gateway.audit import Audit
from greenroom_gateway.context import Gateway
from greenroom_gateway.contract import completed
from greenroom_gateway.domain.rate import RateLimit
from greenroom_gateway.identity import Identity
from greenroom_gateway.keys import Keys
from greenroom_gateway.members import Members
from greenroom_gateway.owners import Owners
from greenroom_gateway.refusals import explain_refusals
from greenroom_gateway.watching import Watching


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
    database = infrastructure.database
    owners = Owners(database, members_can_sign_in=settings.oidc_issuer is not None)
    accounts, keys, members = Accounts(database), Keys(database, owners), Members(database, owners)
    audit = Audit(database, accounts, settings.audit_days)
    await asyncio.gather(accounts.prepare(), keys.prepare(), members.prepare(), audit.prepare())
    if settings.local_key:
        await accounts.create_organisation(LOCAL_ORGANISATION, NewOrganisation(name="Local"))
        await keys.admit_local(LOCAL_ORGANISATION, settings.local_key.get_secret_value())
    app = public_app()
    if settings.cors_origins:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=settings.cors_origins,
            allow_methods=["GET", "HEAD", "POST", "PUT", "DELETE"],
            allow_headers=[
                "Authorization",
                "Content-Type",
                "Idempotency-Key",
                "If-Match",
                "Last-Event-ID",
                "traceparent",
            ],
            expose_headers=["ETag", "Retry-After"],
        )
    app.state.gateway = Gateway(
        settings,
        accounts,
        keys,
        members,
        Identity(settings, accounts, keys, members),
        audit,
        RateLimit(settings.requests_per_minute),
        infrastructure.secrets,
        infrastructure.meter,
        services,
        Watching(services),
    )
    return app
