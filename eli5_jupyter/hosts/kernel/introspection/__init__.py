"""Describe the kernel's variables without running user code.

`analysis.runtime_values` documents the reply. Nothing here may print, since it would appear in the notebook.
"""

from .activation import enable, install, load_ipython_extension, unload_ipython_extension

__all__ = ["enable", "install", "load_ipython_extension", "unload_ipython_extension"]
