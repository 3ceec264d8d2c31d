"""Says in a plain sentence what is wrong with a request's field."""

from collections.abc import Mapping
from typing import Any

from opscope.library.access.errors import Invalid

# As the page's forms call them. Any other field is set only by programs, and keeps its name.
_LABELS = {
    "name": "The name",
    "description": "The description",
    "text": "The comment",
    "tags": "Each of the tags",
    "project": "The project",
    "query": "The view's address",
}
_SAME_AS = {"tag": "tags", "add_tags": "tags", "remove_tags": "tags"}


def refusal(error: Mapping[str, Any]) -> Invalid:
    """`error` is one of pydantic's."""
    place, *inner = [part for part in error["loc"] if isinstance(part, str)]
    given = ".".join(inner)
    field = _SAME_AS.get(given, given)
    label = _LABELS.get(field) or (f"`{given}`" if given else f"The request's {place}")
    most = error.get("ctx", {}).get("max_length", 0)
    match error["type"]:
        case "string_too_long":
            message = f"{label} can have at most {most:,} characters. Shorten it."
            return Invalid(message, "too-long", field=field, most=most)
        case "too_long":
            things = "tags" if field == "tags" else f"values of `{given}`"
            message = f"There can be at most {most:,} {things}. Remove some."
            return Invalid(message, "too-many", field=field, most=most)
        case "string_too_short":
            return Invalid(f"{label} cannot be blank. Fill it in.", "blank", field=field)
        case "missing":
            return Invalid(f"{label} is missing. Add it.")
        case "lines":
            return Invalid(f"{label} must be one line, without tabs.", "not-one-line", field=field)
        case "control" | "string_unicode":
            message = f"{label} holds a control character or broken Unicode. Remove that, or type it again."
            return Invalid(message, "unprintable", field=field)
        case "json_invalid":
            return Invalid(f"The request's body is not valid JSON: {error['ctx']['error']}.")
    cause = error["msg"].removeprefix("Value error, ").rstrip(".")
    return Invalid(f"{label} is not valid: {cause[:1].lower()}{cause[1:]}.")
