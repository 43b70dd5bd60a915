"""Counts the subtitle files and spreadsheets that each encoding detector reads correctly.

    pip install charset-normalizer chardetng-py faust-cchardet
    python -m benchmarks.accuracy.text_encodings LOCALE_FOLDER

The files are generated from the translations in a folder of gettext catalogues, such as a Linux
system's `/usr/share/locale`: 10 of each kind for each language, encoding and length.
"""

import codecs
import gettext
import random
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import cchardet
import chardet
import chardetng_py
import charset_normalizer

_ERA = chardet.EncodingEra
ENCODINGS = {
    "cp1252": "fr de es pt_BR sv",
    "cp1250": "pl hu cs",
    "iso8859-2": "pl hu",
    "cp1254": "tr",
    "cp1251": "ru uk",
    "koi8-r": "ru",
    "cp1253": "el",
    "cp932": "ja",
    "cp949": "ko",
    "gbk": "zh_CN",
    "cp950": "zh_TW",
    "utf-8": "fr ru ja",
    "utf-8-sig": "de",
    "utf-16": "de ru",
    "utf-8 with a bad byte": "fr ru ja",
}
DETECTORS = {
    "UTF-8, or else Windows-1252": lambda b: "utf-8-sig" if _is_utf8(b) else "cp1252",
    "chardet": lambda b: chardet.detect(b, prefer_superset=True)["encoding"],
    "chardet, web and ISO encodings": lambda b: chardet.detect(
        b, encoding_era=_ERA.MODERN_WEB | _ERA.LEGACY_ISO, prefer_superset=True
    )["encoding"],
    "charset-normalizer": lambda b: charset_normalizer.detect(b)["encoding"],
    "chardetng": lambda b: chardetng_py.detect(b, allow_utf8=True),
    "uchardet": lambda b: cchardet.detect(b)["encoding"],
}
_LINES = 3, 30


def _is_utf8(content: bytes) -> bool:
    return content.decode(errors="ignore").encode() == content


def sentences(folder: Path, language: str, codec: str) -> list[str]:
    found = set()
    for path in (folder / language).glob("LC_MESSAGES/*.mo"):
        with path.open("rb") as file, suppress(ValueError, IndexError):
            found.update(gettext.GNUTranslations(file)._catalog.values())
    plain = (s for s in found if 20 < len(s.encode()) < 120 and not set(s) & set('%\n"_<-='))
    return sorted(s for s in plain if s.encode(codec, "ignore").decode(codec) == s)


def files(lines: list[str]) -> Iterator[str]:
    numbered = list(enumerate(lines, 1))
    cue = "{0}\r\n00:{0:02}:01,000 --> 00:{0:02}:03,500\r\n{1}\r\n\r\n"
    yield "".join(cue.format(*line) for line in numbered)
    row = 'clip{0}.mp4,"{1}",{0}.5,1{0}.0\r\n'
    yield "video,query,start,end\r\n" + "".join(row.format(*line) for line in numbered)


def main() -> None:
    right, totals, rng = {name: Counter() for name in DETECTORS}, Counter(), random.Random(0)
    for name, languages in ENCODINGS.items():
        codec, *is_damaged = name.split()
        for language in languages.split():
            pool = sentences(Path(sys.argv[1]), language, codec)
            for count in _LINES * 10:
                for text in files(rng.sample(pool, count)):
                    content = text.encode(codec) + b"Andr\xe9\r\n" * bool(is_damaged)
                    totals.update([(name, count), ("all", count)])
                    for detector, detect in DETECTORS.items():
                        with suppress(LookupError):
                            read = codecs.decode(content, detect(content) or "?", "replace")
                            if read.lstrip("\ufeff").startswith(text):
                                right[detector].update([(name, count), ("all", count)])
    print(f"Files of {_LINES[0]} / {_LINES[1]} lines", *DETECTORS, "of", sep=" | ")
    for name in [*ENCODINGS, "all"]:
        columns = (" / ".join(str(c[name, n]) for n in _LINES) for c in [*right.values(), totals])
        print(name, *columns, sep=" | ")


if __name__ == "__main__":
    main()
