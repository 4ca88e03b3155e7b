"""One module for each kind of model, which plugs its method package into the life cycle."""

import pkgutil

MODULES = [module.name for module in pkgutil.iter_modules(__path__)]
"""Each has a `KIND`, and a namesake in `app.api` and in `app.cli`."""
