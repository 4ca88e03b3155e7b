"""Every failure as an RFC 9457 problem."""

from http import HTTPStatus
from typing import Any

from fastapi import Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from services import errors
from services.failures import explain
from services.processes.logs import fields, log

MEDIA_TYPE = "application/problem+json"

_STATUSES: dict[type, int] = {
    errors.UnauthenticatedError: 401,
    errors.ForbiddenError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.TooLargeError: 413,
    errors.InvalidError: 422,
    errors.UnavailableError: 503,
    errors.DiskFullError: 507,
}
_HEADERS = {401: {"WWW-Authenticate": "Bearer"}, 503: {"Retry-After": "1"}}
_ROUTING_DETAILS = {
    404: "There is no such route. See /docs.",
    405: "This route does not take that method. See /docs.",
}


class Problem(BaseModel):
    type: str = "about:blank"
    title: str
    status: int
    detail: str = Field(description="The cause, and the remedy.")
    request_id: str = Field(description="Also in the X-Request-ID header, and in the log.")


RESPONSES: dict[int | str, dict[str, Any]] = {
    status: {
        "description": HTTPStatus(status).phrase,
        "content": {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}},
    }
    for status in sorted({400, 500, *_STATUSES.values()})
}


def problem_response(error: Exception, request_id: str) -> Response:
    status, detail, headers = _diagnose(error)
    if status == HTTPStatus.INTERNAL_SERVER_ERROR:
        log.error("request crashed", exc_info=error, extra=fields(request_id=request_id))
    problem = Problem(
        title=HTTPStatus(status).phrase, status=status, detail=detail, request_id=request_id
    )
    return Response(problem.model_dump_json(), status, headers, MEDIA_TYPE)


def _diagnose(error: Exception) -> tuple[int, str, dict[str, str]]:
    # FastAPI wraps whatever goes wrong while it reads a body.
    known = (
        explain(error.__cause__ or error) if isinstance(error, HTTPException) else explain(error)
    )
    if known:
        status = next(_STATUSES[kind] for kind in type(known).__mro__ if kind in _STATUSES)
        return status, str(known), _HEADERS.get(status, {})
    if isinstance(error, RequestValidationError):
        return 422, errors.describe_faults(error.errors()), {}
    if isinstance(error, HTTPException):
        detail = _ROUTING_DETAILS.get(error.status_code, error.detail)
        return error.status_code, detail, dict(error.headers or {})
    return 500, "Something went wrong. The server's log has more under this request id.", {}
