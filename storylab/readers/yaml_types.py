"""YAML values read as the setting's type asks.

PyYAML goes by looks alone: to it the name NO is false, 010 is 8, 12:30 is 750 and 1e-3 is text.
"""

import re
from collections.abc import Sequence

import yaml
from msgspec import inspect as types

from storylab.errors import listing, quote
from storylab.stats.scale import label_key

_TAG = "tag:yaml.org,2002:"
_WHOLE = re.compile(r"[-+]?[0-9]{1,30}")
_DECIMAL = re.compile(r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]{1,2})?")
_CODE_OR_TIME = re.compile(r"[-+]?0[0-9]+$|.*:")
_ANY = types.AnyType()


def typed(node: yaml.Node, kind: types.Type, loader: yaml.SafeLoader) -> yaml.Node:
    """A copy of the node, since an alias may use it again as another type."""
    options = {type(each): each for each in _options(kind)}
    if isinstance(node, yaml.ScalarNode):
        tag, value = _scalar(node, list(options.values()))
        return yaml.ScalarNode(tag, value, node.start_mark)
    if isinstance(node, yaml.SequenceNode):
        inner = getattr(options.get(types.ListType), "item_type", _ANY)
        items = [typed(item, inner, loader) for item in node.value]
        return yaml.SequenceNode(node.tag, items, node.start_mark)
    assert isinstance(node, yaml.MappingNode)
    loader.flatten_mapping(node)
    fields = {f.encode_name: f for f in getattr(options.get(types.StructType), "fields", ())}
    key_type = getattr(options.get(types.DictType), "key_type", _ANY)
    value_type = getattr(options.get(types.DictType), "value_type", _ANY)
    pairs = []
    for key, value in node.value:
        field = fields.get(key.value) if isinstance(key, yaml.ScalarNode) else None
        # A list whose entries are all commented out leaves its key with nothing after it.
        if field and not field.required and (value.tag, value.value) == (_TAG + "null", ""):
            continue
        inner = field.type if field else value_type
        pairs.append((typed(key, key_type, loader), typed(value, inner, loader)))
    return yaml.MappingNode(node.tag, pairs, node.start_mark)


def _options(kind: types.Type) -> Sequence[types.Type]:
    return kind.types if isinstance(kind, types.UnionType) else [kind]


def _scalar(node: yaml.ScalarNode, options: list[types.Type]) -> tuple[str, str]:
    text, look = node.value, node.tag.removeprefix(_TAG)
    kinds = set(map(type, options))
    if look not in ("str", "int", "float", "bool", "timestamp"):
        return node.tag, text
    for option in (each for each in options if isinstance(each, types.LiteralType)):
        known = {label_key(value): str(value) for value in option.values}
        if label_key(text) not in known:
            problem = f"{quote(text)} is not one of {listing(option.values)}"
            raise yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)
        return _TAG + "str", known[label_key(text)]
    if types.StrType in kinds:
        is_number = types.IntType in kinds and look == "int" and not _CODE_OR_TIME.match(text)
        return node.tag if is_number else _TAG + "str", text
    if types.AnyType in kinds and (node.style or _CODE_OR_TIME.match(text)):
        return node.tag if look == "timestamp" else _TAG + "str", text
    if kinds & {types.AnyType, types.IntType, types.FloatType}:
        if _WHOLE.fullmatch(text):
            return _TAG + "int", str(int(text))
        if _DECIMAL.fullmatch(text):
            return _TAG + "float", text
    if types.BoolType in kinds and text.lower() in yaml.SafeLoader.bool_values:
        return _TAG + "bool", text
    return node.tag, text
