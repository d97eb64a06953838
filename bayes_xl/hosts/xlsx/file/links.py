"""A workbook's links to other files. Formulas count them from 1, as in [1]!QUAP."""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from lxml import etree

from bayes_xl.hosts.xlsx.file.names import ADDIN_FILE
from bayes_xl.hosts.xlsx.file.package import MAIN, RELATIONSHIPS, Package, child_in_order
from bayes_xl.immutable import immutable

_CONTENT_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.externalLink+xml"
_IN_XLSTART = "http://schemas.microsoft.com/office/2006/relationships/xlExternalLinkPath/xlStartup"
_ID = f"{{{RELATIONSHIPS}}}id"


@immutable
class Link:
    number: int
    id: str  # of the workbook's relationship
    part: str
    is_addin: bool


def links(package: Package) -> list[Link]:
    parts = {link.id: link.target for link in package.relationships(package.workbook_part, "externalLink")}
    entries = package.xml(package.workbook_part).iter(f"{{{MAIN}}}externalReference")
    ids = [entry.get(_ID) for entry in entries]
    return [
        Link(number, link, parts[link], _leads_to_addin(package, parts[link]))
        for number, link in enumerate(ids, 1)
        if link in parts
    ]


def foreign_links(package: Package) -> frozenset[int]:
    return frozenset(link.number for link in links(package) if not link.is_addin)


def addin_link_number(package: Package) -> int:
    """The number that the link to the add-in has, or will get from `link_to_addin`."""
    existing = links(package)
    return next((link.number for link in existing if link.is_addin), len(existing) + 1)


def link_to_addin(package: Package, functions: Iterable[str]) -> None:
    """List the functions in the link to the add-in. A new link leads to the reader's XLSTART folder."""
    part = next((link.part for link in links(package) if link.is_addin), None) or _add_link(package)
    root = package.xml(part)
    book = root[0]
    names = child_in_order(book, "definedNames", after=("alternateUrls", "sheetNames"))
    listed = {entry.get("name", "").upper() for entry in names}
    for name in sorted(set(functions) - listed):
        etree.SubElement(names, f"{{{MAIN}}}definedName", name=name)
    package.write_xml(part, root)


def unlink_addin(package: Package) -> None:
    """Remove the links to the add-in from the end of the list.

    Others stay, since charts and pivot tables also know links by their numbers.
    """
    while (existing := links(package)) and existing[-1].is_addin:
        root = package.xml(package.workbook_part)
        references = root.find(f"{{{MAIN}}}externalReferences")
        references[:] = [entry for entry in references if entry.get(_ID) != existing[-1].id]
        if not len(references):
            root.remove(references)
        package.write_xml(package.workbook_part, root)
        package.remove_relationship(package.workbook_part, existing[-1].id)
        package.remove(existing[-1].part)


def _add_link(package: Package) -> str:
    part = package.unused_name("xl/externalLinks/externalLink{}.xml")
    link = etree.Element(f"{{{MAIN}}}externalLink", nsmap={None: MAIN, "r": RELATIONSHIPS})
    path = package.add_relationship(part, _IN_XLSTART, ADDIN_FILE, external=True)
    book = etree.SubElement(link, f"{{{MAIN}}}externalBook", {_ID: path})
    etree.SubElement(child_in_order(book, "sheetNames"), f"{{{MAIN}}}sheetName", val="Sheet1")
    package.write_xml(part, link, _CONTENT_TYPE)
    root = package.xml(package.workbook_part)
    references = child_in_order(root, "externalReferences", after=("sheets", "functionGroups"))
    new_id = package.add_relationship(package.workbook_part, "externalLink", part)
    etree.SubElement(references, f"{{{MAIN}}}externalReference", {_ID: new_id}, nsmap={"r": RELATIONSHIPS})
    package.write_xml(package.workbook_part, root)
    return part


def _leads_to_addin(package: Package, part: str) -> bool:
    files = (re.split(r"[\\/]", unquote(link.target))[-1] for link in package.relationships(part))
    return ADDIN_FILE in map(str.lower, files)
