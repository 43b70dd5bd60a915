"""The access token that an account's servers use, kept in a file that only it can read."""

import re
import secrets
from pathlib import Path

import platformdirs
from filelock import FileLock

from vidspan.core.errors import reason, warn
from vidspan.core.files import write_durably
from vidspan.core.permissions import PRIVATE_FILE, PRIVATE_FOLDER, is_mine, is_open_to_others


def is_valid(token: str) -> bool:
    return bool(re.fullmatch(r"[\w.~-]{8,}", token, re.ASCII))


def token_file() -> Path:
    """It is outside the store, which may be shared, read-only or on a drive without modes."""
    return platformdirs.user_state_path("vidspan", appauthor=False) / "token"


def lasting_token() -> str:
    """Returns the saved token, after making one if there is none to trust."""
    file = token_file()
    new = secrets.token_urlsafe(24)
    try:
        file.parent.mkdir(mode=PRIVATE_FOLDER, parents=True, exist_ok=True)
        with FileLock(file.with_name(".token.lock")):  # two servers may start at once
            if saved := _read(file):
                return saved
            file.unlink(missing_ok=True)  # or the new file would take its mode
            write_durably(file, f"{new}\n".encode(), mode=PRIVATE_FILE)
    except OSError as error:
        warn(
            f"{file}: the token cannot be saved ({reason(error)}), so it lasts only until the "
            "server stops. Set VIDSPAN_TOKEN to keep one."
        )
    return new


def _read(file: Path) -> str | None:
    if not file.exists():
        return None
    status = file.stat()
    if is_open_to_others(status) or not is_mine(status):
        warn(f"{file}: other accounts had access to this token, so it is replaced.")
        return None
    token = file.read_text("ascii", errors="replace").strip()
    return token if is_valid(token) else None
