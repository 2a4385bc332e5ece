"""Tell whether a voice sounds female or male, and how long each kind of voice speaks."""

import lazy_loader

__version__ = "0.2.0"

# The public names stand in __init__.pyi. Each loads on first use, so that the command can limit NumPy's threads first.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
