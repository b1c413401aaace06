"""Read the JSON that a user sent. Values themselves are strict, so all leniency is here.

MATLAB's `jsonencode` has no list of one, and writes an unset field as an empty list. So the JSON is
first walked beside the type that it should have, and put in the form that was meant.
"""

from collections.abc import Hashable, Iterable, Iterator
from functools import cache, cached_property
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, NamedTuple, TypeVar, Union, cast, get_args, get_origin

from pydantic import BaseModel, FailFast, TypeAdapter, ValidationError

from lightloom.problems.errors import InvalidInputError, located
from lightloom.problems.values import Value, as_refusal

Kind = TypeVar("Kind")

MAX_FIELDS = 200
# Pydantic describes every fault that it finds, which for a million bad items takes gigabytes. So a
# list or a dict that holds more values than this is checked beforehand, up to its first fault.
FEW_VALUES = 500


def read_json(kind: type[Kind] | Any, content: Any) -> Kind:
    """Return parsed JSON as a value of any annotated type, or refuse the first of its faults."""
    value: Kind = _validated(_adapter(cast(Hashable, kind)), as_meant(kind, content))
    return value


def as_meant(kind: Any, content: Any) -> Any:
    """Return parsed JSON in the form that a type expects, and with few faults if it has any."""
    return _slot(kind).read(content)[0]


class _Form(NamedTuple):
    """One branch of a union, such as `list[float]`, with the most items that it may have."""

    origin: Any
    parts: tuple[Any, ...]
    max_length: int | None


def _forms(annotation: Any, limits: Iterable[Any] = ()) -> Iterator[_Form]:
    origin, parts = get_origin(annotation) or annotation, get_args(annotation)
    if origin is Annotated:
        inner = [each for note in parts[1:] for each in getattr(note, "metadata", [note])]
        yield from _forms(parts[0], [*limits, *inner])
    elif origin in (Union, UnionType):
        for part in parts:
            yield from _forms(part, limits)
    elif origin is not NoneType:
        lengths = (each.max_length for each in limits if hasattr(each, "max_length"))
        yield _Form(origin, parts, min(lengths, default=None))


class _Slot:
    """What may stand at one place of the JSON."""

    def __init__(self, annotation: Any, limits: Iterable[Any] = ()) -> None:
        forms = list(_forms(annotation, limits))
        self._lists = [form for form in forms if form.origin is list or ... in form.parts]
        self._dicts = [form for form in forms if form.origin is dict]
        self._models = [form.origin for form in forms if hasattr(form.origin, "model_fields")]
        self._takes_objects = bool(self._dicts or self._models)
        self._takes_scalars = len(forms) > len(self._lists + self._dicts + self._models)

    def listed(self, content: Any) -> Any:
        """Put a lone item in a list, if it can stand here in no other way."""
        if not self._lists or content is None or isinstance(content, list):
            return content
        if isinstance(content, dict):
            is_item = self._item._takes_objects and not self._takes_objects
        else:
            is_item = not self._takes_scalars
        return [content] if is_item else content

    def read(self, content: Any) -> tuple[Any, int]:
        """Return the content as it was meant, and how many of its values are yet unchecked."""
        if isinstance(content, list) and len(self._lists) == 1:
            return self._read_list(content)
        if not (isinstance(content, dict) and self._takes_objects):
            return content, 1
        if len(content) > MAX_FIELDS:
            raise InvalidInputError(f"This has {len(content):,} fields. See /docs for its own.")
        return self._read_model(content) if self._models else self._read_dict(content)

    def _read_model(self, fields: dict[str, Any]) -> tuple[dict[str, Any], int]:
        model, *others = self._models
        if others:
            model = max(self._models, key=lambda model: _likeness(model, fields))
        slots, meant, count = _field_slots(model), {}, len(fields)
        for name, content in fields.items():
            if name not in slots:
                meant[name] = content
            elif content != [] or model.model_fields[name].is_required():
                meant[name], more = slots[name]._read_at(name, slots[name].listed(content))
                count += more
        return meant, count

    def _read_list(self, items: list[Any]) -> tuple[list[Any], int]:
        if len(items) > (limit := self._lists[0].max_length or len(items)):
            raise as_refusal({"type": "too_long", "loc": (), "ctx": {"max_length": limit}})
        count = len(items)
        if self._item._lists or self._item._takes_objects:
            read = [self._item._read_at(index, item) for index, item in enumerate(items)]
            items, count = [item for item, _ in read], sum(more for _, more in read)
        if count > FEW_VALUES:
            _validated(_fail_fast(list, self._lists[0].parts[:1]), items)
            count = 0
        return items, count + 1

    def _read_dict(self, entries: dict[str, Any]) -> tuple[dict[str, Any], int]:
        parts = self._dicts[0].parts
        read = {name: _slot(parts[1])._read_at(name, item) for name, item in entries.items()}
        entries = {name: item for name, (item, _) in read.items()}
        if (count := sum(more for _, more in read.values())) > FEW_VALUES:
            _validated(_fail_fast(dict, parts), entries)
            count = 0
        return entries, count + 1

    def _read_at(self, key: str | int, content: Any) -> tuple[Any, int]:
        if not isinstance(content, list | dict):
            return content, 1
        with located(key):
            return self.read(content)

    @cached_property
    def _item(self) -> "_Slot":
        return _slot(self._lists[0].parts[0])


def _likeness(model: type[BaseModel], fields: dict[str, Any]) -> tuple[int, int]:
    """Rank the models of a union: by the choices that agree, such as `kind`, then by names."""
    known = [
        (model.model_fields[name], fields[name]) for name in fields if name in model.model_fields
    ]
    agreeing = sum(
        get_origin(field.annotation) is Literal and content in get_args(field.annotation)
        for field, content in known
    )
    return agreeing, len(known)


@cache
def _slot(annotation: Any) -> _Slot:
    return _Slot(annotation)


@cache
def _field_slots(model: type[BaseModel]) -> dict[str, _Slot]:
    fields = model.model_fields
    return {name: _Slot(field.annotation, field.metadata) for name, field in fields.items()}


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


@cache
def _fail_fast(collection: Any, parts: tuple[Any, ...]) -> TypeAdapter[Any]:
    return TypeAdapter(Annotated[collection[parts], FailFast()], config=Value.model_config)


def _validated(adapter: TypeAdapter[Any], content: Any) -> Any:
    try:
        return adapter.validate_python(content)
    except ValidationError as error:
        raise as_refusal(error.errors()[0]) from None
