"""Checks that `requirements.txt` installs, from wheels alone, wherever `docs/deploying.md` says it does."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from packaging.requirements import Requirement
from uv import find_uv_bin

PINS = Path(__file__).resolve().parents[1] / "requirements.txt"
UV = find_uv_bin()
PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
DARWIN_AHEAD_OF_MACOS = 9


@dataclass(frozen=True)
class Platform:
    title: str
    target: str
    """The name that uv gives it."""
    machine: str
    macos: int = 0
    pythons: tuple[str, ...] = PYTHONS

    def markers(self, python: str) -> dict[str, str]:
        """Return what pip would find there. uv leaves `platform_version` empty, so it cannot do this."""
        darwin = f"Darwin Kernel Version {self.macos + DARWIN_AHEAD_OF_MACOS}.0.0"
        return {
            "sys_platform": "darwin" if self.macos else "linux",
            "platform_machine": self.machine,
            "platform_version": darwin if self.macos else "#1 SMP",
            "python_version": python,
            "python_full_version": f"{python}.0",
        }


PLATFORMS = (
    Platform("Linux", "x86_64-manylinux_2_28", "x86_64"),
    Platform("Linux on Arm, such as Raspberry Pi OS", "aarch64-manylinux_2_28", "aarch64"),
    Platform("macOS 14 on Apple silicon", "aarch64-apple-darwin", "arm64", 14),
    Platform("macOS 13 on Apple silicon", "aarch64-apple-darwin", "arm64", 13, PYTHONS[:4]),
    Platform("macOS 13 on Intel", "x86_64-apple-darwin", "x86_64", 13, PYTHONS[:3]),
)


def fault(platform: Platform, python: str) -> str:
    """Return why the pins would not install there, or an empty string."""
    pins, markers = map(Requirement, PINS.read_text().splitlines()), platform.markers(python)
    wanted = {f"{p.name}{p.specifier}" for p in pins if not p.marker or p.marker.evaluate(markers)}
    options = ["--python-platform", platform.target, "--python-version", python, "--only-binary", ":all:"]
    done = subprocess.run(
        [UV, "pip", "compile", "-", "--no-header", "--no-annotate", "--no-python-downloads", *options],
        input="\n".join(wanted),
        env=os.environ | {"MACOSX_DEPLOYMENT_TARGET": f"{platform.macos}.0"},
        capture_output=True,
        text=True,
    )
    unpinned = ", ".join(sorted(set(done.stdout.split()) - wanted))
    cause = done.stderr if done.returncode else unpinned and f"needed but not pinned: {unpinned}"
    return cause and f"{platform.title}, Python {python}: {cause}"


if __name__ == "__main__":
    cases = [(platform, python) for platform in PLATFORMS for python in platform.pythons]
    with ThreadPoolExecutor(4) as pool:
        faults = list(filter(None, pool.map(lambda case: fault(*case), cases)))
    print(f"The pins resolve for {len(cases) - len(faults)} of {len(cases)} platforms and Pythons.")
    sys.exit("\n".join(faults) or 0)
