import logging
from contextlib import closing

from vidspan.web.server import server_for


def test_making_a_server_closes_no_log_of_the_program(tmp_path):
    with closing(logging.FileHandler(tmp_path / "log")) as handler:
        stream = handler.stream
        server_for(object())
        assert not stream.closed
