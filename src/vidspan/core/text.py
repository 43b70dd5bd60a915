"""Reads the text files that people save: subtitles, spreadsheets, annotations and recipes."""

import re
from collections.abc import Callable
from pathlib import Path

from vidspan.core.errors import VidspanError, reason, warn
from vidspan.core.files import check_file
from vidspan.core.limits import MAX_ANNOTATION_BYTES


def read_text(path: Path, report: Callable[[str], None] = warn) -> str:
    """Returns the text with line feeds, and reports an encoding that had to be guessed."""
    import chardet

    content = _read(path)
    # With the Mac and DOS code pages too, one curly apostrophe makes a short file Czech.
    era = chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO
    found = chardet.detect(content, encoding_era=era, max_bytes=len(content), prefer_superset=True)
    encoding = found["encoding"] or "utf-8"
    text = content.decode(encoding, "replace")
    if "\0" in text:
        raise VidspanError(
            f"{path}: this is not a text file. Give plain text, or save a spreadsheet as CSV."
        )
    if not (encoding.lower().startswith("utf") or content.isascii()):
        line = content.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        report(
            f"{path}: line {line} is not UTF-8, so the whole file is read as {encoding}. "
            "If its text looks wrong, mend that line, or save it as UTF-8."
        )
    return (re.sub(r"\r{1,3}\n|\r", "\n", text)).rstrip("\x1a")


def read_own_text(path: Path) -> str:
    """Reads a file of vidspan's own. A guess at its encoding could be saved back over the truth."""
    try:
        return _read(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise VidspanError(
            f"{path}, line {line}: this is not UTF-8, as vidspan wrote it. Save it as UTF-8."
        ) from None


def _read(path: Path) -> bytes:
    if check_file(path).st_size > MAX_ANNOTATION_BYTES:
        raise VidspanError(
            f"{path}: the file is over the limit of {MAX_ANNOTATION_BYTES // 2**20} MB. Split it."
        )
    try:
        return path.read_bytes()
    except OSError as error:
        raise VidspanError(f"{path}: cannot be read ({reason(error)}).") from error
