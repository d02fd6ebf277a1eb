from typing import Final

PRIVATE: Final = "private"
OLD = ["old.rst"]

project = "Configuration"
extensions = []
extensions.append("myst_parser")
source_suffix = {".rst": "restructuredtext", ".txt": "restructuredtext"}

exclude_patterns = ["overwritten.rst"]
exclude_patterns: list[str] = [PRIVATE, *OLD] + ["sum.rst"]
exclude_patterns += ["added.rst", "removed.rst"]
exclude_patterns.append("appended.md")
exclude_patterns.extend(("extended.rst", f"{PRIVATE}-notes.rst"))
exclude_patterns.insert(0, "inser" "ted.rst")
exclude_patterns.remove("removed.rst")
# exclude_patterns.append("commented.rst")
