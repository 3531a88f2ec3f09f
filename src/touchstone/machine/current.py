"""Picks the readers for the system that we run on."""

import ctypes
import sys

from touchstone.machine.portable import Platform


def current_platform() -> Platform:
    if sys.platform == "linux":
        from touchstone.machine.linux import Linux

        return Linux()
    if sys.platform == "darwin":
        from touchstone.machine.macos import MacOS

        return MacOS(ctypes.CDLL("/usr/lib/libSystem.B.dylib"))
    if sys.platform == "win32":
        import winreg

        from touchstone.machine.windows import Windows

        return Windows(ctypes.WinDLL("kernel32"), ctypes.WinDLL("powrprof"), winreg)
    return Platform()
