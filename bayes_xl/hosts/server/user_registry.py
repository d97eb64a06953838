"""One text value in the current user's part of the Windows registry."""

import contextlib
import sys

from bayes_xl.immutable import immutable

if sys.platform == "win32":
    import winreg


@immutable
class RegistryValue:
    key: str
    name: str

    if sys.platform == "win32":

        def read(self) -> str | None:
            with (
                contextlib.suppress(FileNotFoundError),
                winreg.OpenKey(winreg.HKEY_CURRENT_USER, self.key) as key,
            ):
                return winreg.QueryValueEx(key, self.name)[0]
            return None

        def write(self, text: str) -> None:
            with winreg.CreateKey(winreg.HKEY_CURRENT_USER, self.key) as key:
                winreg.SetValueEx(key, self.name, 0, winreg.REG_SZ, text)

        def delete(self) -> bool:
            """Whether there was a value."""
            if self.read() is None:
                return False
            with winreg.CreateKey(winreg.HKEY_CURRENT_USER, self.key) as key:
                winreg.DeleteValue(key, self.name)
            return True
