"""A workbook as a zip of parts, with their relationships and content types.

Parts are named as zip members, with no leading slash. One that isn't written keeps its bytes.
"""

import io
import posixpath
import zipfile
import zlib
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Self, TypeAlias
from urllib.parse import unquote

from lxml import etree

from bayes_xl import limits
from bayes_xl.errors import DataError
from bayes_xl.hosts.files import check_writable, write_atomically
from bayes_xl.immutable import immutable

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONSHIPS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_PACKAGE_RELATIONSHIPS = "http://schemas.openxmlformats.org/package/2006/relationships"
_CONTENT_TYPES = "[Content_Types].xml"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"  # how both .xls files and encrypted workbooks begin
_SAVE_AS = "Open it in Excel and save it as an Excel Workbook (.xlsx)."
_EXTENSIONS = {
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet.main+xml": ".xlsx",
    "application/vnd.ms-excel.sheet.macroenabled.main+xml": ".xlsm",
}
_OTHER_FORMATS = {*_EXTENSIONS.values(), ".xls", ".xlsb", ".ods", ".csv"}
_QUICK = 1  # level of compression: a third of the default's time, for a slightly larger file
_ZIP_FAULTS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, RuntimeError, ValueError)

Element: TypeAlias = etree._Element
Pieces: TypeAlias = Callable[[], Iterable[bytes]]


class OtherFormatError(DataError):
    """The file may be a workbook, but not one that we can calculate or add to."""


@immutable
class Relationship:
    id: str
    kind: str  # the last word of its type, such as "worksheet"
    target: str  # a part's name, or an address if `external`
    external: bool = False


class Package:
    def __init__(self, content: bytes, label: str = "The workbook") -> None:
        """`label` names the file in messages."""
        self.label = label
        self._parts: dict[str, bytes | Pieces] = {**_unpack(content, label)}
        self.workbook_part = self._find_workbook()

    @classmethod
    def open(cls, path: Path) -> Self:
        return cls(path.read_bytes(), str(path))

    def __contains__(self, part: str) -> bool:
        return self._member(part) in self._parts

    def __iter__(self) -> Iterator[str]:
        return iter(list(self._parts))

    def read(self, part: str) -> bytes:
        if part not in self:
            raise self.damaged(f"its part {part} is missing")
        content = self._parts[self._member(part)]
        return content if isinstance(content, bytes) else b"".join(content())

    def write(self, part: str, content: bytes | Pieces, content_type: str | None = None) -> None:
        """A new part needs its `content_type`, unless its extension has a default.

        Pieces are made as they are packed, so a huge part is never in memory whole.
        """
        self._parts[self._member(part)] = content
        if content_type:
            types = self._types_without(part)
            tag = etree.QName(etree.QName(types).namespace, "Override")
            etree.SubElement(types, tag, PartName=f"/{part}", ContentType=content_type)
            self.write_xml(_CONTENT_TYPES, types)

    def remove(self, part: str) -> None:
        """Drop a part with its content type and its own relationships."""
        self._parts.pop(self._member(part), None)
        self._parts.pop(self._member(_relationships_part(part)), None)
        self.write_xml(_CONTENT_TYPES, self._types_without(part))

    def unused_name(self, pattern: str) -> str:
        """The first free name of a series such as "xl/worksheets/sheet{}.xml"."""
        return next(name for name in map(pattern.format, count(1)) if name not in self)

    def xml(self, part: str) -> Element:
        return self.parse(self.read(part), part)

    def parse(self, content: bytes, part: str) -> Element:
        """Parse all or some of a part. Entities could read files or fill memory, and no workbook has any."""
        parser = etree.XMLParser(resolve_entities=False, no_network=True, load_dtd=False)
        try:
            root = etree.fromstring(content, parser)
        except etree.XMLSyntaxError as error:
            raise self.damaged(f"its part {part} is not valid XML ({error.msg})") from None
        if root.getroottree().docinfo.doctype:
            raise self.damaged(f"its part {part} has a DOCTYPE, which Excel forbids")
        return root

    def write_xml(self, part: str, root: Element, content_type: str | None = None) -> None:
        content = etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)
        self.write(part, content, content_type)

    def content_type(self, part: str) -> str | None:
        """The type declared for this very part, if any."""
        entries = self.xml(_CONTENT_TYPES).iterfind("*")
        return next((entry.get("ContentType") for entry in entries if _declares(entry, part)), None)

    def relationships(self, part: str, kind: str | None = None) -> list[Relationship]:
        """List the relationships that lead from `part`, or from the package itself for ""."""
        found = [_relationship(part, entry) for entry in self._relationships_xml(part).iterfind("*")]
        return [relationship for relationship in found if kind in (None, relationship.kind)]

    def add_relationship(self, part: str, kind: str, target: str, external: bool = False) -> str:
        """Returns the new relationship's id. `kind` is a whole type, or a standard one's last word."""
        root = self._relationships_xml(part)
        taken = {entry.get("Id") for entry in root}
        new_id = next(name for name in map("rId{}".format, count(1)) if name not in taken)
        entry = etree.SubElement(root, f"{{{_PACKAGE_RELATIONSHIPS}}}Relationship", Id=new_id)
        entry.set("Type", kind if "/" in kind else f"{RELATIONSHIPS}/{kind}")
        if external:
            entry.attrib.update({"Target": target, "TargetMode": "External"})
        else:
            entry.set("Target", posixpath.relpath(f"/{target}", posixpath.dirname(f"/{part}")))
        self.write_xml(_relationships_part(part), root)
        return new_id

    def remove_relationship(self, part: str, relationship_id: str) -> None:
        root = self._relationships_xml(part)
        root[:] = [entry for entry in root if entry.get("Id") != relationship_id]
        self.write_xml(_relationships_part(part), root)

    def to_bytes(self) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=_QUICK) as archive:
            for name, content in self._parts.items():
                with archive.open(name, "w") as member:  # undated, so the same workbook is the same file
                    member.writelines([content] if isinstance(content, bytes) else content())
        return buffer.getvalue()

    @property
    def extension(self) -> str | None:
        """The ending that the file's name must have, such as ".xlsm" for a workbook with macros."""
        return _EXTENSIONS.get((self.content_type(self.workbook_part) or "").lower())

    def check_destination(self, path: Path) -> None:
        """Excel won't open a workbook whose extension doesn't match its content."""
        check_writable(path)
        right = self.extension
        if right and path.suffix.lower() in _OTHER_FORMATS - {right}:
            raise DataError(
                f"Excel couldn't open {path}, which would hold an {right} file. End its name in {right}."
            )

    def save(self, path: Path) -> None:
        write_atomically(path, self.to_bytes())

    def damaged(self, problem: str) -> DataError:
        return DataError(f"{self.label} is damaged: {problem}. Let Excel repair it, and save it again.")

    def _member(self, part: str) -> str:
        """Part names ignore case, and zip members don't."""
        if part in self._parts:
            return part
        return next((name for name in self._parts if name.lower() == part.lower()), part)

    def _find_workbook(self) -> str:
        for document in self.relationships("", "officeDocument"):
            if document.target.endswith(".bin"):
                raise OtherFormatError(f"{self.label} is a binary workbook (.xlsb). {_SAVE_AS}")
            root = etree.QName(self.xml(document.target))
            if root.localname == "workbook" and root.namespace != MAIN:
                raise OtherFormatError(f"{self.label} is a Strict Open XML workbook. {_SAVE_AS}")
            if root.localname == "workbook":
                return document.target
        raise OtherFormatError(f"{self.label} is not an .xlsx or .xlsm workbook. {_SAVE_AS}")

    def _relationships_xml(self, part: str) -> Element:
        if _relationships_part(part) in self:
            return self.xml(_relationships_part(part))
        return etree.Element(
            f"{{{_PACKAGE_RELATIONSHIPS}}}Relationships", nsmap={None: _PACKAGE_RELATIONSHIPS}
        )

    def _types_without(self, part: str) -> Element:
        types = self.xml(_CONTENT_TYPES)
        types[:] = [entry for entry in types if not _declares(entry, part)]
        return types


def is_workbook(path: Path) -> bool:
    """Whether the file begins as one, though it may be encrypted or damaged."""
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_COMPOUND_FILE)).startswith((b"PK", _COMPOUND_FILE))


def child_in_order(parent: Element, tag: str, after: Collection[str] = ()) -> Element:
    """Found, or added behind the children that the schema puts first. Excel insists on that order."""
    child = parent.find(f"{{{MAIN}}}{tag}")
    if child is None:
        names = (str(other.tag).rpartition("}")[2] for other in parent)
        place = max((place for place, name in enumerate(names, 1) if name in after), default=0)
        parent.insert(place, child := etree.Element(f"{{{MAIN}}}{tag}"))
    return child


def _unpack(content: bytes, label: str) -> dict[str, bytes]:
    if content.startswith(_COMPOUND_FILE):
        if "EncryptedPackage".encode("utf-16-le") in content:
            raise DataError(f"{label} is encrypted. Save a copy without its password, and use that.")
        raise OtherFormatError(f"{label} is in the old .xls format. {_SAVE_AS}")
    if not content.startswith(b"PK"):
        raise DataError(f"{label} is not an .xlsx or .xlsm workbook. {_SAVE_AS}")
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            members = archive.infolist()
            size = sum(member.file_size for member in members)
            remedy = "Move the sheets that the analysis needs to a workbook of their own."
            limits.refuse_above(size, limits.UNPACKED_WORKBOOK_BYTES, label + " unpacks to {} bytes", remedy)
            return {member.filename.replace("\\", "/"): _read_member(archive, member) for member in members}
    except _ZIP_FAULTS as error:
        raise DataError(f"{label} is damaged or incomplete ({error}). Use another copy of it.") from None


def _read_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    """Unpack no more than the declared size, which is what the limit was checked against."""
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(f"{member.filename} is packed in a way that Excel can't read")
    with archive.open(member) as stream:
        return stream.read(member.file_size + 1)


def _relationships_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def _relationship(part: str, entry: Element) -> Relationship:
    target, external = entry.get("Target", ""), entry.get("TargetMode") == "External"
    if not external:
        target = posixpath.normpath(posixpath.join(posixpath.dirname(f"/{part}"), unquote(target))).lstrip(
            "/"
        )
    return Relationship(entry.get("Id", ""), entry.get("Type", "").rpartition("/")[2], target, external)


def _declares(entry: Element, part: str) -> bool:
    return unquote(entry.get("PartName", "")).lower() == f"/{part}".lower()
