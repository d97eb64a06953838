"""The add-in's manifest: addin/office/manifest.xml, with this user's address and the registry's buttons."""

from string import Template
from xml.sax.saxutils import quoteattr

from bayes_xl.functions import registry
from bayes_xl.hosts.office import site
from bayes_xl.hosts.server.identity import Identity
from bayes_xl.hosts.xlsx.file.names import OFFICE_NAMESPACE
from bayes_xl.immutable import immutable
from bayes_xl.resources import bundled
from bayes_xl.version import __version__

ADDIN_ID = "7c1b6f0e-52d4-4b8a-9f37-0b6a1e5d3c42"  # the same for everyone, so that workbooks can be shared
_GROUP_SIZE = 6  # Office's limit
_ICON_SIZES = (16, 32, 80)
_LONGEST_TIP = 250
_PANE = "bayes"


@immutable
class Button:
    action: str  # as main.js associates it, or _PANE
    label: str
    tip: str

    @property
    def icon(self) -> str:
        return self.action if f"{self.action}-32.png" in site.files() else "analysis"


_TOOLS = [
    Button("check", "Check model", "Say what the selected model means, or what is wrong with it."),
    Button(
        "insert", "Insert model", "Start from a model that is filled in with the selected table's headers."
    ),
    Button("freeze", "Freeze values", "Replace the selected BAYES formulas with their results."),
    Button("examples", "Examples", "Open an example workbook."),
    Button("help", "Help", "Look up the functions."),
]


def groups() -> list[tuple[str, list[Button]]]:
    analyses = [Button(f"run_{spec.name}", spec.label, spec.summary) for spec in registry.analyses().values()]
    starts = range(0, len(analyses), _GROUP_SIZE)
    sets = [("More analyses" if at else "Analyses", analyses[at : at + _GROUP_SIZE]) for at in starts]
    start = Button(_PANE, "Start", "Open the task pane, and choose what you want to know.")
    return [("Bayes", [start]), *sets, ("Tools", _TOOLS)]


def page_address(identity: Identity) -> str:
    return f"{_folder(identity)}/{site.PAGE}?token={identity.token}"


def build(identity: Identity) -> bytes:
    ribbon = groups()
    buttons = [button for _, members in ribbon for button in members]
    labels = {f"group{index}": label for index, (label, _) in enumerate(ribbon)}
    labels |= {button.action: button.label for button in buttons}
    tips = {f"{button.action}.tip": button.tip[:_LONGEST_TIP] for button in buttons}
    images = {
        f"{icon}.{size}": f"{_folder(identity)}/{icon}-{size}.png"
        for icon in sorted({"bayes", *(button.icon for button in buttons)})
        for size in _ICON_SIZES
    }
    template = Template((bundled("addin") / "office/manifest.xml").read_text(encoding="utf-8"))
    return template.substitute(
        id=ADDIN_ID,
        version=f"1.{__version__}",  # Office refuses a version under 1
        namespace=OFFICE_NAMESPACE,
        folder=_folder(identity),
        page=page_address(identity),
        groups="\n".join(_group(index, members) for index, (_, members) in enumerate(ribbon)),
        images=_resources("Image", images),
        labels=_resources("String", labels),
        tips=_resources("String", tips),
    ).encode()


def _folder(identity: Identity) -> str:
    return f"{identity.origin}{site.PREFIX}{site.edition()}"


def _group(index: int, buttons: list[Button]) -> str:
    controls = "\n".join(map(_control, buttons))
    return (
        f'<Group id="Bayes.group{index}"><Label resid="group{index}"/>{_icon("bayes")}\n{controls}\n</Group>'
    )


def _control(button: Button) -> str:
    name = button.action
    # `showAsTaskpane` shows the page of the ShowTaskpane action. With a TaskpaneId it would be another pane.
    action = (
        '<Action xsi:type="ShowTaskpane"><SourceLocation resid="page"/></Action>'
        if name == _PANE
        else f'<Action xsi:type="ExecuteFunction"><FunctionName>{name}</FunctionName></Action>'
    )
    return (
        f'<Control xsi:type="Button" id="Bayes.{name}"><Label resid="{name}"/>'
        f'<Supertip><Title resid="{name}"/><Description resid="{name}.tip"/></Supertip>{_icon(button.icon)}'
        f"{action}</Control>"
    )


def _icon(name: str) -> str:
    images = "".join(f'<bt:Image size="{size}" resid="{name}.{size}"/>' for size in _ICON_SIZES)
    return f"<Icon>{images}</Icon>"


def _resources(kind: str, values: dict[str, str]) -> str:
    return "\n".join(
        f'<bt:{kind} id="{name}" DefaultValue={quoteattr(text)}/>' for name, text in values.items()
    )
