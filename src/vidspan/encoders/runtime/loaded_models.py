"""Keeps transformers models in memory, and lets only one thread load at a time."""

import threading
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

from cachetools import LRUCache, cached

from vidspan.encoders.model_ref import MAX_LOADED_MODELS

_Arguments = ParamSpec("_Arguments")
_Model = TypeVar("_Model")

# While it loads a model, transformers patches classes that all models share. Two loads at once
# leave the patches in place, and every later load then fails.
LOADING_LOCK = threading.RLock()


def loaded_once(load: Callable[_Arguments, _Model]) -> Callable[_Arguments, _Model]:
    """Caches a loader. Threads that ask for a model that is being loaded wait for it."""

    @wraps(load)
    def locked(*arguments: _Arguments.args, **settings: _Arguments.kwargs) -> _Model:
        with LOADING_LOCK:
            return load(*arguments, **settings)

    return cached(LRUCache(MAX_LOADED_MODELS), condition=threading.Condition())(locked)
