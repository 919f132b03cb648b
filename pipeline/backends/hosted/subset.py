"""The part of a schema that a vendor accepts. The whole schema is in the prompt, and is checked here afterwards."""

import re
from collections.abc import Collection

from pipeline.backends.generation.answer_schema import EVIDENCE
from pipeline.records import Json
from pipeline.task.schema import rewrite

_EVERYWHERE = {"type", "description", "enum", "anyOf", "properties", "required", "additionalProperties", "items"}
_PLAIN_PATTERN = re.compile(r"\^[^\\?]*\$")
_SCALARS = ("string", "number", "boolean", "null")
# OpenAI allows 1,000 labels a schema. Grounding still holds a field whose list is left out.
_MAX_LABELS = 200


def subset(schema: Json, keywords: Collection[str]) -> Json:
    def narrow(part: Json) -> Json:
        renamed = {"anyOf" if key == "oneOf" else key: value for key, value in part.items()}
        renamed |= {"enum": [part["const"]]} if "const" in part else {}
        if "prefixItems" in part:
            renamed |= _as_list(part)
        kept = {key: value for key, value in renamed.items() if key in _EVERYWHERE or key in keywords}
        # The model must be able to copy a placeholder, and servers take only whole, plain patterns.
        if part.get(EVIDENCE) in ("phone", "id") or not _PLAIN_PATTERN.fullmatch(kept.get("pattern", "")):
            kept.pop("pattern", None)
        if len(kept.get("enum", ())) > _MAX_LABELS:
            del kept["enum"]
        # Strict modes want each value typed and each object closed.
        if "properties" in kept or kept.get("type") == "object":
            properties = kept.get("properties", {})
            kept |= {
                "type": "object",
                "properties": properties,
                "required": [*properties],
                "additionalProperties": False,
            }
        if kept.get("type") == "array" and not isinstance(kept.get("items"), dict):
            kept["items"] = narrow({})
        return kept if kept.keys() & {"type", "enum", "anyOf"} else {"anyOf": [{"type": name} for name in _SCALARS]}

    narrowed: Json = rewrite(schema, narrow)
    return narrowed


def _as_list(part: Json) -> Json:
    """A tuple as a list that allows any of its entries anywhere."""
    entries = [entry for entry in (*part["prefixItems"], part.get("items")) if isinstance(entry, dict)]
    length = {"maxItems": len(part["prefixItems"])} if part.get("items") is False else {}
    return {"type": "array", "items": {"anyOf": entries} if entries else True} | length
