"""What callers rely on in the OpenAPI schema, a line for each field, and which changes to it would break them.

An outline has a section for each operation and each named shape. A field is described by words: its types, `=value`
for each choice, `@Shape` for a reference, and `required`. `a.b` is a property, `a[]` an item and `a{}` a map's value.
"""

from drf_spectacular.generators import SchemaGenerator

REQUIRED = "required"


def schema():
    return SchemaGenerator().get_schema(public=True)


def of(schema):
    operations = {
        f"{method.upper()} {path}": dict(_operation(operation))
        for path, methods in sorted(schema["paths"].items())
        for method, operation in sorted(methods.items())
    }
    shapes = {f"@{name}": dict(_fields("", shape)) for name, shape in sorted(schema["components"]["schemas"].items())}
    return operations | shapes


def _operation(operation):
    for parameter in operation.get("parameters", []):
        yield from _fields(f"{parameter['in']} {parameter['name']}", parameter["schema"], parameter.get("required"))
    body = operation.get("requestBody", {})
    for kind, content in body.get("content", {}).items():
        yield from _fields(f"body {kind} ", content["schema"], body.get("required"))
    for status, response in operation["responses"].items():
        if "content" not in response:
            yield f"reply {status}", "empty"
        for kind, content in response.get("content", {}).items():
            yield from _fields(f"reply {status} {kind} ", content["schema"])


def _alternatives(shape):
    yield shape
    for other in (*shape.get("allOf", ()), *shape.get("oneOf", ()), *shape.get("anyOf", ())):
        yield from _alternatives(other)


def _fields(name, shape, required=False):
    parts = list(_alternatives(shape))
    yield name.strip(), " ".join([word for part in parts for word in _words(part)] + [REQUIRED] * bool(required))
    for part in parts:
        for child, inner in part.get("properties", {}).items():
            yield from _fields(f"{name}.{child}", inner, child in part.get("required", ()))
        for key, sign in (("items", "[]"), ("additionalProperties", "{}")):
            if part.get(key) and isinstance(part[key], dict):
                yield from _fields(name + sign, part[key])


def _words(shape):
    types = shape.get("type", [])
    for kind in [types] if isinstance(types, str) else types:
        yield f"{kind}:{shape['format']}" if "format" in shape and kind != "null" else kind
    yield from (f"={value}" for value in shape.get("enum", ()))
    if "$ref" in shape:
        yield "@" + shape["$ref"].rpartition("/")[2]


def _spelled_out(outline, section, prefix=""):
    """With references followed, since a shape's name is nothing to a caller."""
    fields = {}
    for name, description in outline[section].items():
        words = set(description.split())
        for shape in [word for word in words if word.startswith("@")]:
            inner = _spelled_out(outline, shape, prefix + name)
            words = words - {shape} | inner.pop(prefix + name)
            fields |= inner
        fields[prefix + name] = words
    return fields


def breaking_changes(old, new):
    found = []
    for operation in (section for section in old if not section.startswith("@")):
        if operation not in new:
            found.append(f"{operation} is gone")
            continue
        before, after = _spelled_out(old, operation), _spelled_out(new, operation)
        changes = {name: _change(name, words, after.get(name)) for name, words in before.items()}
        for name in after.keys() - before.keys():
            parent = name.rpartition(".")[0].strip()
            if REQUIRED in after[name] and not name.startswith("reply") and (not parent or parent in before):
                changes[name] = "is new and required"
        found += [f"{operation}: {name} {change}" for name, change in changes.items() if change]
    return sorted(found)


def _change(name, before, after):
    if after is None:
        return "is gone"
    is_reply = name.startswith("reply")
    old_choices, new_choices = ({word for word in words if word.startswith("=")} for words in (before, after))
    old_types, new_types = before - old_choices - {REQUIRED}, after - new_choices - {REQUIRED}
    if old_types != new_types and (is_reply or not old_types or old_types - new_types):
        return "has another type"
    if old_choices - new_choices or (new_choices and not old_choices and not is_reply):
        return "has fewer choices"
    if is_reply and REQUIRED in before - after:
        return "may be missing"
    if not is_reply and REQUIRED in after - before:
        return "has become required"
    return None
