"""Where the data that installs with the package is: inside it, or beside it in a clone of the repository."""

from pathlib import Path

_PACKAGE = Path(__file__).parent.parent
SHIPPED_FOLDER = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parent / "models"
