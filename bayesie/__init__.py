"""Bayesian impact evaluation: from experts' beans and a trial to the chance that a programme pays."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from bayesie.api import *  # noqa: F403
else:

    def __getattr__(name):
        """The public names load when one is first used, so that the command starts at once."""
        api = import_module("bayesie.api")
        if name != "__all__" and name not in api.__all__:
            raise AttributeError(f"module 'bayesie' has no attribute '{name}'")
        return getattr(api, name)

    def __dir__():
        return import_module("bayesie.api").__all__
