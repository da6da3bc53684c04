"""Has pytest and unittest record their results for Perigee.

Every Python in a check loads this file, so it is valid in all versions and imports next to nothing.
"""

import os
import sys

FOLDER = os.path.dirname(os.path.abspath(__file__))
RUNNER_MODULES = ("_pytest.main", "unittest.runner", "tox.tox_env.api")


class RunnerFinder:
    """Patches a runner's module once the usual finders have loaded it."""

    def find_spec(self, name, path=None, target=None):
        if name not in RUNNER_MODULES:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if hasattr(spec.loader, "exec_module"):
                    spec.loader = PatchingLoader(spec.loader)  # type: ignore[assignment]
                return spec
        return None


class PatchingLoader:
    def __init__(self, loader):
        self.loader = loader

    def __getattr__(self, name):
        return getattr(self.loader, name)

    def exec_module(self, module):
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        try:
            recorders = sys.modules.get("_perigee_recorders") or load_recorders()
            recorders.patch(module)
        except Exception:
            # The runner works as it is, and Perigee reads its output.
            pass


def load_recorders():
    path = os.path.join(FOLDER, "recorders.py")
    module = type(sys)("_perigee_recorders")
    module.__file__ = path
    with open(path, "rb") as source:
        exec(compile(source.read(), path, "exec"), module.__dict__)
    sys.modules[module.__name__] = module
    return module


def load_hidden_sitecustomize():
    """Loads the sitecustomize that this one stands in front of, if there is one."""
    sys.path[:] = [entry for entry in sys.path if os.path.abspath(entry) != FOLDER]
    this = sys.modules.pop("sitecustomize")
    try:
        __import__("sitecustomize")
    except ImportError as error:
        if getattr(error, "name", "sitecustomize") != "sitecustomize":
            raise
    finally:
        sys.modules.setdefault("sitecustomize", this)


if sys.version_info >= (3, 6) and "PERIGEE_TEST_RECORDS" in os.environ:
    sys.meta_path.insert(0, RunnerFinder())
if __name__ == "sitecustomize":
    load_hidden_sitecustomize()
