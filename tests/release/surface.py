"""What d05915d offered on the command line and over HTTP. Never take anything out.

A test says with `covers` which part it exercises, and fails unless it really used that part.
"""

import functools

FLAGS = {
    "": "--help --version",
    "find": "--match --image --at --model --encoder --quality --top --offset --min-score "
    "--min-length --max-length --json --export --pad --copy --overwrite",
    "index": "--transcribe --transcriber --model --encoder --quality --ray --json",
    "status": "--files --json",
    "forget": "",
    "prune": "",
    "serve": "--port --host --token --allow-host --model --encoder --quality --labels "
    "--upload-limit",
    "highlights": "--length --model --encoder --quality --min-score --json --export --pad --copy "
    "--overwrite",
    "export": "--span --out --pad --copy --overwrite --model",
    "extract": "--out --encoder --sound --quality --ray",
    "train": "--out --resume --seeds --vary --list",
    "predict": "--out --videos --features --model --encoder --quality",
    "evaluate": "--json --protocol --strict --nms --soft-nms --no-clip",
}

# Each route's query parameters, and the fields of its JSON body.
ROUTES = {
    "GET /": "token",
    "GET /openapi.json": "",
    "GET /api/library": "",
    "GET /api/videos": "name offset limit",
    "POST /api/videos": "name",
    "GET /api/indexing": "",
    "POST /api/indexing": "",
    "GET /api/search": "query picture frame_of frame_at model match folder video top offset "
    "min_score min_length max_length",
    "POST /api/pictures": "",
    "GET /api/videos/{video}": "",
    "GET /api/videos/{video}/saliency": "query picture frame_of frame_at model",
    "GET /api/videos/{video}/file": "",
    "GET /api/videos/{video}/preview": "start end",
    "GET /api/videos/{video}/frames": "start end count height",
    "GET /api/labels": "",
    "POST /api/labels": "video query span verdict instead_of",
    "POST /api/exports": "format moments moments.video moments.start moments.end moments.score "
    "moments.said question question.query question.picture question.frame_of question.frame_at "
    "question.model pad stream_copy",
}

_used = set()


def parts(name, options=""):
    """A command or a route, alone and with each of its options."""
    return {(name, option) for option in ["", *options.split()]}


def note_command(arguments):
    words = [str(argument) for argument in arguments]
    name = "" if words[0].startswith("-") else words[0]
    _used.update(parts(name, " ".join(word for word in words if word.startswith("--"))))


def note_route(route, names):
    _used.update(parts(route, " ".join(names)))


def covers(name, options=""):
    def decorate(test):
        @functools.wraps(test)
        def checked(*arguments, **fixtures):
            _used.clear()
            test(*arguments, **fixtures)
            assert parts(name, options) <= _used, "the test did not use all that it claims"

        return checked

    return decorate
