"""What is installed."""

import platform
import shutil
from importlib import metadata

from bayesie.inference.stan import toolchain
from bayesie.report.exhibits import Table


def _installed(package: str, extra: str | None = None) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed" + (f": it comes with the '{extra}' extra" if extra else "")


def examine() -> Table:
    rows = [["Python", platform.python_version()]]
    rows += [[name, _installed(name)] for name in ("bayesie", "cmdstanpy", "arviz")]
    rows.append(["rdrobust", _installed("rdrobust", "rd")])
    rows.append(["Cache", str(toolchain.cache_folder())])
    if tools := toolchain.find():
        rows.append(
            ["CmdStan", f"{tools.version} at {tools.cmdstan} ({'your own' if tools.own else 'installed by bayesie'})"]
        )
        make = shutil.which("make", path=tools.variables.get("PATH"))
        compiler = shutil.which(tools.variables.get("CXX", "c++"), path=tools.variables.get("PATH"))
        rows += [["make", make or "not found"], ["C++ compiler", compiler or "not found"]]
        built = [name for name in toolchain.programs() if toolchain.executable(name, tools).is_file()]
        rows.append(["Compiled programs", ", ".join(built) or "none yet: each compiles on first use"])
    else:
        rows.append(["CmdStan", "not found. Run `bayesie setup` to install it. The exact engine does not need it."])
    return Table(title="bayesie doctor", columns=["Part", "Found"], rows=rows)
