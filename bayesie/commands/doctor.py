"""What is installed."""

import platform
import shutil
from importlib import metadata

from bayesie.effect.exhibits import Table
from bayesie.inference.stan import toolchain


def _installed(package: str, extra: str | None = None) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed" + (f": it comes with the '{extra}' extra" if extra else "")


def examine() -> Table:
    rows = [["Python", platform.python_version()]]
    rows += [[name, _installed(name)] for name in ("bayesie", "cmdstanpy", "arviz")]
    rows += [[name, _installed(name, extra)] for name, extra in (("econml", "forest"), ("rdrobust", "rd"))]
    rows.append(["Cache", str(toolchain.cache_folder())])
    if found := toolchain.find():
        rows.append(
            ["CmdStan", f"{found.version} at {found.cmdstan} ({'your own' if found.own else 'installed by bayesie'})"]
        )
        make = shutil.which("make", path=found.variables.get("PATH"))
        compiler = shutil.which(found.variables.get("CXX", "c++"), path=found.variables.get("PATH"))
        rows += [["make", make or "not found"], ["C++ compiler", compiler or "not found"]]
        built = [name for name in toolchain.programs() if toolchain.executable(name, found).is_file()]
        rows.append(["Compiled programs", ", ".join(built) or "none yet: each compiles on first use"])
    else:
        rows.append(["CmdStan", "not found. Run `bayesie setup` to install it. The exact engine does not need it."])
    return Table(title="bayesie doctor", columns=["Part", "Found"], rows=rows)
