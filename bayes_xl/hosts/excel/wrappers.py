"""The VBA module with a worksheet function, and its help, for each function of the registry."""

import re
import textwrap
from collections.abc import Iterator
from dataclasses import replace

from bayes_xl.functions import registry
from bayes_xl.functions.spec import Argument, FunctionSpec

REPEATED_ARGUMENTS = 24  # VBA can't have a ParamArray after optional arguments
_LONGEST_HELP = 255
_LONGEST_SIGNATURE = 250  # Insert Function garbles arguments whose names and commas pass 254 characters
_LINE = 100  # VBA allows 1,023 characters a line, and 24 continuations a statement
# A word of VBA's, and one that a wrapper's body uses. The tests' static analysis finds any other of VBA's.
_RESERVED = ("scale", "answer")


def source() -> str:
    specs = registry.functions().values()
    names = [
        f'"{part.replace(" ", ",")},"' for part in textwrap.wrap(" ".join(registry.functions()), 4 * _LINE)
    ]
    lines = [
        "' Generated from the registry of functions by `bayes-xl addin build`.",
        "Option Explicit",
        "",
        "Public Const FUNCTION_NAMES As String = " + " & _\n    ".join(['","', *names]),
        *(line for spec in specs for line in _wrapper(spec)),
    ]
    return "\n".join(lines) + "\n"


def help_source() -> str:
    """A procedure for each function, as VBA limits a procedure's size."""
    specs = registry.functions().values()
    lines = [
        "' Generated from the registry of functions by `bayes-xl addin build`.",
        "Option Explicit",
        "Option Private Module",
        "",
        "Public Sub DescribeFunctions()",
        *(f"    Describe{spec.name}" for spec in specs),
        "End Sub",
        *(line for spec in specs for line in _description(spec)),
    ]
    return "\n".join(lines) + "\n"


def _arguments(spec: FunctionSpec) -> list[Argument]:
    repeated = [
        replace(argument, name=f"{argument.name}_{number}", optional=True)
        for number in range(1, REPEATED_ARGUMENTS // max(len(spec.repeating), 1) + 1)
        for argument in spec.repeating
    ]
    taken = {argument.name.lower() for argument in spec.arguments}
    arguments = [*spec.arguments, *(argument for argument in repeated if argument.name.lower() not in taken)]
    while spec.repeating and len(",".join(argument.name for argument in arguments)) > _LONGEST_SIGNATURE:
        del arguments[-len(spec.repeating) :]
    return arguments


def _wrapper(spec: FunctionSpec) -> Iterator[str]:
    names, declared, optional = [], [], False
    for argument in _arguments(spec):
        clashes = argument.name.lower() in _RESERVED or argument.name.upper() == spec.name
        optional |= argument.optional  # VBA wants every argument after an optional one to be optional
        names.append(argument.name + "_" * clashes)
        declared.append("Optional " * optional + names[-1])
    yield ""
    yield _continued(f"Public Function {spec.name}({', '.join(declared)})")
    flags = f"{spec.table}, {spec.slow}, {spec.reads_workbook}, {spec.uses_cell}"
    yield _continued(f'    {spec.name} = Answer("{spec.name}", {flags}, Array({", ".join(names)}))')
    yield "End Function"


def _description(spec: FunctionSpec) -> Iterator[str]:
    described = _arguments(spec)[: len(spec.arguments) + 2 * len(spec.repeating)]
    yield ""
    yield f"Private Sub Describe{spec.name}()"
    yield f"    Dim helps(1 To {len(described)}) As String"
    for at, argument in enumerate(described, 1):
        yield f"    helps({at}) = {_literal('Optional. ' * argument.optional + argument.help)}"
    yield f"""    Application.MacroOptions Macro:="'" & ThisWorkbook.Name & "'!{spec.name}", _"""
    yield f"        Description:={_literal(spec.summary)}, _"
    yield f"        Category:={_literal('Bayes: ' + spec.group)}, ArgumentDescriptions:=helps"
    yield "End Sub"


def _continued(statement: str) -> str:
    lines = textwrap.wrap(statement.replace("Optional ", "Optional\0"), _LINE, subsequent_indent=" " * 8)
    return " _\n".join(lines).replace("\0", " ")


def _literal(text: str) -> str:
    """Write text as a VBA literal in ASCII, which reads the same in every code page."""
    quoted = '"' + textwrap.shorten(text, _LONGEST_HELP, placeholder="...").replace('"', '""') + '"'
    return re.sub(r"[^ -~]", lambda match: f'" & ChrW$({ord(match[0])}) & "', quoted)
