"""The example workbooks that ship with the package. A request picks one by name, and never gives a path."""

from pathlib import Path
from zipfile import ZipFile

from bayes_xl.hosts.xlsx.file.names import Form
from bayes_xl.resources import bundled


def by_name() -> dict[str, Path]:
    return {path.stem: path for path in sorted(bundled("workbooks").glob("[!~]*.xlsx"))}


def description(path: Path) -> str:
    """Read what an example is about from its document properties."""
    from lxml import etree

    with ZipFile(path) as archive:
        return etree.fromstring(archive.read("docProps/core.xml")).findtext("{*}subject") or ""


def for_office(path: Path) -> bytes:
    from bayes_xl.hosts.xlsx.convert import convert_names
    from bayes_xl.hosts.xlsx.file.package import Package

    package = Package.open(path)
    convert_names(package, Form.OFFICE)
    return package.to_bytes()
