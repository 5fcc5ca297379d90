"""The examples on a scheme's page of the manual."""

import re
from pathlib import Path


def first_block(scheme_name, language):
    page = Path(__file__).parents[1] / "docs" / "schemes" / f"{scheme_name}.md"
    return re.search(f"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)[1]
