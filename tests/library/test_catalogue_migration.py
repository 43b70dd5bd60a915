import sqlite3
from contextlib import closing

from vidspan.library.catalogue import full_text, schema
from vidspan.library.catalogue.catalogue import Catalogue


def test_the_words_of_version_2_gain_their_vowel_signs_and_their_neighbours(tmp_path):
    with closing(sqlite3.connect(tmp_path / "catalogue.sqlite")) as db, db:
        db.executescript(";".join([*schema.MIGRATIONS[:2], "PRAGMA user_version = 2"]))
        db.execute("INSERT INTO streams (id, content, name) VALUES (1, 'video', 'lines')")
        rows = enumerate(["मेरा दिल", "my new table", "saw and then"], 1 << 24)
        db.executemany("INSERT INTO words (rowid, text) VALUES (?, ?)", rows)

    def lines(query, order):
        expression = full_text.expression(query, order)
        found = Catalogue(tmp_path).lines_matching(expression, {("video", "lines")}, 5)
        return [number for *_, number in found]

    assert [lines("दिल", "phrase"), lines("दाल", "phrase")] == [[0], []]
    assert [lines("table saw", "phrase"), lines("table saw", "across")] == [[], [1]]
