"""The app's addresses, and who may use them."""

import hmac
import re
from io import BytesIO
from pathlib import Path

import flask
import msgspec
from flask import Response, request
from werkzeug.exceptions import HTTPException

from fairmark.core.errors import FairmarkError
from fairmark.core.text import printable
from fairmark.marking import screens
from fairmark.marking.desk import Desk
from fairmark.marking.queues import key_of
from fairmark.marking.requests import Request
from fairmark.views.pages import TEMPLATES, environment

HERE = Path(__file__).parent
MAX_REQUEST_BYTES = 20 * 2**20
# Any port, since a second marker's tunnel may have another.
_OWN_HOST = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:\d+)?")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; connect-src 'self'; "
)
_POLICY += "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
}
_TYPES = {".css": "text/css", ".js": "text/javascript"}  # Windows's own table may be wrong about these.


def create_app(desk: Desk, token: str) -> flask.Flask:
    """Every address starts with the token. A cookie would be sent to every other server on this machine."""
    app = flask.Flask(__name__, static_folder=None)
    app.config["MAX_CONTENT_LENGTH"] = MAX_REQUEST_BYTES
    app.register_blueprint(_routes(desk), url_prefix=f"/{token}")

    @app.before_request
    def guard() -> Response | None:
        host, origin = request.headers.get("Host", ""), request.headers.get("Origin")
        if not _OWN_HOST.fullmatch(host):
            return _plain("This app answers only to 127.0.0.1 and localhost.", 403)
        if origin != f"http://{host}" and (origin is not None or request.method not in ("GET", "HEAD")):
            return _plain("This app takes requests only from its own pages.", 403)
        if not hmac.compare_digest(request.path[1:].partition("/")[0].encode(), token.encode()):
            return _plain("Open the whole address that `fairmark mark` printed. It is new each time.", 403)
        return None

    @app.after_request
    def protect(response: Response) -> Response:
        for name, value in _HEADERS.items():
            response.headers.setdefault(name, value)
        return response

    @app.errorhandler(Exception)
    def explain(error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return _plain(error.description or error.name, error.code or 400)
        if isinstance(error, FairmarkError | msgspec.DecodeError):
            return _plain(str(error), 400)
        if isinstance(error, OSError):
            return _plain(f"{error.filename}: {error.strerror}.", 500)
        return _plain(f"A fault in fairmark itself: {error!r}.", 500)

    return app


def _routes(desk: Desk) -> flask.Blueprint:
    routes, jinja = flask.Blueprint("marking", __name__), environment(HERE / "templates")

    def page(name: str, values: dict[str, object]) -> Response:
        return Response(printable(jinja.get_template(f"{name}.html").render(values)), mimetype="text/html")

    def student_file() -> bytes:
        copy = desk.folder.work(desk.snapshots.now().standing(request.args["student"]).work)
        if copy is None or request.args["file"] not in copy.files:
            flask.abort(404)
        return copy.files[request.args["file"]]

    @routes.get("/")
    def overview() -> Response:
        return page("overview", screens.overview(desk))

    @routes.get("/question")
    def question() -> Response:
        now = desk.snapshots.now()
        check = now.question(request.args["id"])
        return page("question", {"roster": now.roster, "check": check, "kind": screens.kind_of(check)})

    @routes.get("/history")
    def history() -> Response:
        asked = request.args
        return page("history", screens.history(desk, asked.get("student", ""), asked.get("before", type=int)))

    @routes.post("/visit")
    def visit() -> Response:
        reply = desk.visit(msgspec.json.decode(request.get_data(), type=Request))
        return Response(msgspec.json.encode(reply), mimetype="application/json")

    @routes.get("/answer")
    def answer() -> Response:
        asked = request.args
        return page(
            "answer",
            screens.answer(
                desk, asked["question"], asked["student"], asked.get("file", ""), asked.get("page", 1, int)
            ),
        )

    @routes.get("/page/<int(min=1):number>")
    def pdf_page(number: int) -> Response:
        return Response(
            desk.converter.pages(student_file(), number)[1].get(number) or flask.abort(404),
            mimetype="image/jpeg",
        )

    @routes.get("/download")
    def download() -> Response:
        name = printable(request.args["file"].rpartition("/")[2]).replace("\n", " ")
        return flask.send_file(BytesIO(student_file()), "application/octet-stream", True, name)

    @routes.get('/<any("report.html", "similar.html"):name>', defaults={"is_feedback": False})
    @routes.get("/feedback/<name>")
    def published(name: str, is_feedback: bool = True) -> Response:
        desk.publisher.catch_up()
        folder = desk.folder.feedback if is_feedback else desk.folder.path
        response = flask.send_from_directory(folder.resolve(), name, mimetype="text/html")
        response.headers["Content-Security-Policy"] = "frame-ancestors 'none'"  # The page has a policy too.
        response.headers["Cache-Control"] = "no-store"
        return response

    @routes.get("/feedback")
    def feedback() -> Response:
        students = (each.student for each in desk.snapshots.now().roster.standings)
        stem = next((each.stem for each in students if key_of(each.id) == request.args["student"]), "")
        return published(f"{stem}.html")

    @routes.get("/static/<name>")
    def static(name: str) -> Response:
        folder = TEMPLATES if name == "page.css" else HERE / "static"
        return flask.send_from_directory(folder, name, mimetype=_TYPES.get(Path(name).suffix, "text/plain"))

    return routes


def _plain(text: str, status: int) -> Response:
    return Response(printable(text), status, mimetype="text/plain")
