"""The rating page and the owner's page. Each lives under its own secret, and nothing else is served."""

import base64
import hashlib
import hmac
import math
import socket
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Literal

import jinja2
import uvicorn
from fastapi import APIRouter, FastAPI, Request, Response, params
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, RedirectResponse
from markdown_it import MarkdownIt
from markupsafe import Markup
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from spokenbias.core.errors import InputError, SpokenBiasError
from spokenbias.core.limits import MAX_REQUEST_BYTES
from spokenbias.core.progress import notice
from spokenbias.data.tasks import ROLES
from spokenbias.ratings import raters
from spokenbias.ratings.links import Secrets, study_secrets
from spokenbias.ratings.messages import Consent, NextPage, RaterAnswer
from spokenbias.ratings.options import StudyOptions
from spokenbias.ratings.protocol import ANNOTATIONS
from spokenbias.ratings.study import Study

_PAGE = ANNOTATIONS / "page"
_SCRIPTS = ("page.js", "owner.js")
# The style is in each page, since the page for a bad link has no address from which to fetch it.
_STYLE = (_PAGE / "page.css").read_text(encoding="utf-8")
_STYLE_HASH = base64.b64encode(hashlib.sha256(_STYLE.encode()).digest()).decode()
_PROLIFIC_IDS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")
_HEADERS = {
    "Content-Security-Policy": f"default-src 'self'; style-src 'sha256-{_STYLE_HASH}'; media-src blob:; "
    "img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",  # the address holds a secret
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}

_pages = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_PAGE), autoescape=True, undefined=jinja2.StrictUndefined
)
_pages.filters["markdown"] = lambda text: Markup(MarkdownIt("js-default").render(text))  # HTML stays text
_pages.globals["style"] = Markup(_STYLE)


def serve_ratings(folder: str | Path, options: StudyOptions) -> None:
    """Print what the set needs and the study's links, then serve until interrupted."""
    with closing(Study(folder, options)) as study, _listen(options.host, options.port) as listener:
        secrets = study_secrets(study.set.folder, renew=options.new_links)
        address, port = listener.getsockname()[:2]
        shown_host = socket.gethostname() if address in ("0.0.0.0", "::") else options.host
        site = f"http://[{shown_host}]:{port}" if ":" in shown_host else f"http://{shown_host}:{port}"
        link = f"{site}/study/{secrets.study}/"
        print(study.plan())
        print(f"Raters:   {link}")
        if study.options.completion_code:
            print(f"Prolific: {link}?" + "&".join(f"{name}={{{{%{name}%}}}}" for name in _PROLIFIC_IDS))
        print(f"Owner:    {site}/owner/{secrets.owner}/", flush=True)
        notice("Every answer is saved as it comes. Press Ctrl+C to stop.")
        config = uvicorn.Config(make_app(study, secrets), log_level="warning", access_log=False)
        with suppress(KeyboardInterrupt):
            uvicorn.Server(config).run(sockets=[listener])


def make_app(study: Study, secrets: Secrets) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.include_router(_study_routes(study), prefix="/study/{key}", dependencies=[_needs(secrets.study)])
    app.include_router(_owner_routes(study), prefix="/owner/{key}", dependencies=[_needs(secrets.owner)])
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_REQUEST_BYTES)

    @app.middleware("http")
    async def add_headers(request: Request, respond: Callable[[Request], Awaitable[Response]]) -> Response:
        response = await respond(request)
        response.headers.update(_HEADERS)
        return response

    @app.exception_handler(SpokenBiasError)
    def tell_the_owner(request: Request, error: SpokenBiasError) -> Response:
        notice(f"Error: {error}")  # it names files, so it is not for raters
        return JSONResponse({"detail": "The server could not do that. Try again."}, 503)

    @app.exception_handler(HTTPException)
    def explain(request: Request, error: HTTPException) -> Response:
        if request.method == "GET":  # an old, mistyped or cut-off link
            return _raters_page(study, "bad-link.html", error.status_code)
        return JSONResponse({"detail": error.detail}, error.status_code)

    return app


def _raters_page(study: Study, name: str, status: int = 200, **values: object) -> HTMLResponse:
    protocol = study.protocol
    head = {"title": protocol.title, "language": protocol.language, "direction": protocol.direction}
    return HTMLResponse(_pages.get_template(name).render(head, protocol=protocol, **values), status)


def _study_routes(study: Study) -> APIRouter:
    routes = _asset_routes()

    @routes.get("/")
    def page() -> HTMLResponse:
        return _raters_page(
            study,
            "rate.html",
            roles=ROLES,
            paid=bool(study.options.completion_code),
            minutes=math.ceil(study.options.hold.total_seconds() / 60),
            newcomers=study.advice_for_newcomers(),
        )

    @routes.post("/join")
    def join(consent: Consent) -> NextPage:
        return study.join(consent)

    @routes.post("/resume")
    def resume(consent: Consent) -> NextPage | None:
        return study.resume(consent)

    @routes.post("/answer")
    def answer(answer: RaterAnswer) -> NextPage:
        if step := study.answer(answer):
            return step
        raise HTTPException(404, "There is no such task.")

    @routes.get("/audio/{token}")
    def audio(token: str) -> Response:
        if clip := study.audio(token):
            return Response(clip, media_type="audio/wav")
        raise HTTPException(404, "There is no such task.")

    return routes


def _owner_routes(study: Study) -> APIRouter:
    routes = _asset_routes()
    folder = study.set.folder

    @routes.get("/")
    def page() -> HTMLResponse:
        head = {"title": f"Ratings of {folder.resolve().name}", "language": "en", "direction": "ltr"}
        figures = {"plan": study.plan(), "raters": raters.list_raters(folder), "columns": raters.COLUMNS}
        return HTMLResponse(_pages.get_template("owner.html").render(head | figures))

    @routes.post("/{action}/{pseudonym}")
    def decide(action: Literal["exclude", "include"], pseudonym: str) -> Response:
        try:
            (raters.exclude_rater if action == "exclude" else raters.include_rater)(folder, pseudonym)
        except InputError as error:
            raise HTTPException(400, str(error)) from error
        return RedirectResponse("../", 303)

    return routes


def _asset_routes() -> APIRouter:
    routes = APIRouter()

    @routes.get("/assets/{name}")
    def asset(name: str) -> FileResponse:
        if name not in _SCRIPTS:
            raise HTTPException(404)
        return FileResponse(_PAGE / name, media_type="text/javascript")

    return routes


def _needs(secret: str) -> params.Depends:
    async def check(key: str) -> None:
        if not hmac.compare_digest(key.encode(), secret.encode()):
            raise HTTPException(403, "This link is not valid. Ask the study's owner for the whole link.")

    return params.Depends(check)


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family)
    except OSError as error:
        raise InputError(f"Can't serve on {host}, port {port} ({error}). Choose another --port.") from error
