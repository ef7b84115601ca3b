"""Builds the Java program with Maven, and puts it into the wheel."""

import shutil
import subprocess
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

CHECKOUT = Path(__file__).resolve().parents[1]


def version() -> str:
    """Maven's version, as Python spells it."""
    declared = ElementTree.parse(CHECKOUT / "pom.xml").findtext("{*}version", "")
    return declared.replace("-SNAPSHOT", ".dev0")


class MavenHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        maven = shutil.which("mvn")
        if maven is None:
            raise SystemExit(
                "Building Tosail needs Maven and JDK 17 or later, and there is no mvn on PATH."
                " Install them, or install a wheel that was built elsewhere."
            )
        goals = ["-q", "-B", "-Dmaven.test.skip", "-pl", "cli", "-am", "package"]
        if subprocess.run([maven, *goals], cwd=CHECKOUT, check=False).returncode != 0:
            raise SystemExit("Maven could not build Tosail. Its messages are above.")
        build_data["force_include"][str(CHECKOUT / "cli/target/tosail")] = "tosail/_home"
