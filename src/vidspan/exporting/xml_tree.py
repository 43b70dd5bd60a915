"""Builds XML from nested calls."""

from xml.etree import ElementTree
from xml.etree.ElementTree import Element


def node(tag: str, /, *children: Element | None, **attributes: object) -> Element:
    """Children and attributes that are None are left out."""
    made = Element(tag, {k: str(value) for k, value in attributes.items() if value is not None})
    made.extend([child for child in children if child is not None])
    return made


def leaves(**texts: object) -> list[Element]:
    """An element for each argument, with its value as text."""
    made = [Element(tag) for tag in texts]
    for element, text in zip(made, texts.values(), strict=True):
        element.text = str(text).upper() if isinstance(text, bool) else str(text)
    return made


def document(root: Element) -> bytes:
    ElementTree.indent(root)
    body = ElementTree.tostring(root, "unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE {root.tag}>\n{body}\n'.encode()
