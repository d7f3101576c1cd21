"""Finding or installing CmdStan, and compiling Stan programs into a user cache."""

import asyncio
import hashlib
import json
import logging
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from importlib import resources
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs
from filelock import FileLock

from bayesie.errors import ToolchainError
from bayesie.inference.stan.interrupts import stoppable

OLDEST = (2, 37)
_PRINT_ENVIRONMENT = "import json, os; print(json.dumps(dict(os.environ)))"


class Toolchain(NamedTuple):
    cmdstan: Path
    version: str
    variables: Mapping[str, str]  # to set while compiling and sampling
    own: bool  # installed by the user, not by bayesie


def announce(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def cache_folder() -> Path:
    """BAYESIE_CACHE, or the user's cache folder. `make` cannot build under a path with spaces or accents."""
    wanted = Path(os.environ.get("BAYESIE_CACHE") or platformdirs.user_cache_dir("bayesie")).absolute()
    if re.fullmatch(r"[\w./\\:+@-]+", str(wanted), re.ASCII):
        return wanted
    shared = "/var/tmp" if os.access("/var/tmp", os.W_OK) else os.environ.get("PROGRAMDATA", tempfile.gettempdir())
    plain = Path(shared) / f"bayesie-{hashlib.sha256(os.fsencode(wanted)).hexdigest()[:12]}"
    plain.mkdir(mode=0o700, exist_ok=True)
    if hasattr(os, "getuid") and plain.lstat().st_uid != os.getuid():
        raise ToolchainError(f"{plain} belongs to another user. Set BAYESIE_CACHE to a folder with a plain name.")
    return plain


def _version(cmdstan: Path) -> str | None:
    makefile = cmdstan / "makefile"
    match = makefile.is_file() and re.search(r"CMDSTAN_VERSION := ([\d.]+)", makefile.read_text())
    return match[1] if match else None


def find() -> Toolchain | None:
    """The user's own CmdStan if it is recent enough, else the one that bayesie installed."""
    import cmdstanpy

    try:
        users_cmdstan = Path(cmdstanpy.cmdstan_path())
    except ValueError:
        users_cmdstan = None
    version = _version(users_cmdstan) if users_cmdstan else None
    if users_cmdstan and version and tuple(map(int, version.split(".")[:2])) >= OLDEST:
        return Toolchain(users_cmdstan, version, {}, own=True)
    activation = cache_folder() / "toolchain" / "activation.json"
    if not activation.is_file():
        return None
    variables = json.loads(activation.read_text())
    installed = Path(variables["CMDSTAN"])
    if (version := _version(installed)) is None:  # it has been removed
        return None
    folders = [*variables["PATH"].split(os.pathsep), *os.environ.get("PATH", "").split(os.pathsep)]
    variables["PATH"] = os.pathsep.join(dict.fromkeys(filter(None, folders)))
    return Toolchain(installed, version, variables, own=False)


def _apple_sdk(variables: Mapping[str, str]) -> dict[str, str]:
    """On macOS, SDKROOT: the system's headers, which come with Apple's command-line tools and not with a compiler."""
    if sys.platform != "darwin":
        return {}
    sdk = variables.get("SDKROOT") or os.environ.get("SDKROOT", "")
    if not os.path.isdir(sdk):
        with suppress(OSError):
            sdk = subprocess.run(["xcrun", "--show-sdk-path"], capture_output=True, text=True).stdout.strip()
    if not os.path.isdir(sdk):
        raise ToolchainError(
            "Stan needs Apple's command-line tools, which are not installed. In Terminal, run:\n"
            "  xcode-select --install\nThen try again. The exact engine needs none."
        )
    return {"SDKROOT": sdk}


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{folder}.lock"):
            yield
    except OSError as error:
        raise ToolchainError(
            f"Cannot write to the cache {folder.parent} ({error.strerror}). Free some space, or set "
            "BAYESIE_CACHE to a folder that you can write to."
        ) from None


def ensure() -> Toolchain:
    """Find CmdStan or, saying so first, install it with its own compiler from conda-forge."""
    if tools := find():
        return tools
    _apple_sdk({})  # before the download, which would be of no use without it
    prefix = cache_folder() / "toolchain"
    with locked(prefix):
        if not find():
            announce(
                f"CmdStan {OLDEST[0]}.{OLDEST[1]} or later was not found. Downloading it and a C++ compiler from "
                f"conda-forge (about 210 MB) into {prefix}. This happens once."
            )
            shutil.rmtree(prefix, ignore_errors=True)
            try:
                with ThreadPoolExecutor(1) as thread:  # a notebook's own event loop is already running
                    thread.submit(asyncio.run, _install(prefix)).result()
                variables = _activation(prefix)
            except Exception as error:
                raise ToolchainError(
                    f"CmdStan could not be installed: {error}\nCheck the connection and run `bayesie setup` "
                    "again, or set CMDSTAN to an installation of your own. The exact engine needs none."
                ) from error
            (prefix / "activation.part").write_text(json.dumps(variables))
            (prefix / "activation.part").replace(prefix / "activation.json")
    if tools := find():
        return tools
    raise ToolchainError(f"CmdStan was installed, but is not in {prefix}. Set CMDSTAN to an installation of your own.")


async def _install(prefix: Path) -> None:
    import rattler

    wanted = [f"cmdstan >={OLDEST[0]}.{OLDEST[1]}"]
    records = await rattler.solve(["conda-forge"], wanted, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, target_prefix=prefix, show_progress=sys.stderr.isatty())


def _activation(prefix: Path) -> dict[str, str]:
    """The variables that conda's activation scripts set."""
    from rattler.shell import ActivationVariables, PathModificationBehavior, Shell, activate

    windows = os.name == "nt"
    script = prefix / ("activate.bat" if windows else "activate.sh")
    # Its new PATH already ends with the old one. Prepending that would double it, past cmd's 8,191 characters.
    current = ActivationVariables(path_modification_behavior=PathModificationBehavior.Replace)
    lines = activate(prefix, current, Shell.cmd_exe if windows else Shell.bash).script
    script.write_text(f'{lines}\n"{sys.executable}" -c "{_PRINT_ENVIRONMENT}"\n', encoding="utf-8")
    command = ["cmd", "/q", "/c", str(script)] if windows else ["bash", str(script)]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    after: dict[str, str] = json.loads(printed.strip().splitlines()[-1])
    changed = {name: value for name, value in after.items() if os.environ.get(name) != value}
    changed["PATH"] = os.pathsep.join(p for p in after["PATH"].split(os.pathsep) if p.startswith(str(prefix)))
    return {name: value for name, value in changed.items() if name not in ("_", "SHLVL", "PWD", "OLDPWD")}


@contextmanager
def activated(toolchain: Toolchain) -> Iterator[None]:
    """Set the toolchain's variables, and quieten CmdStanPy: verdicts travel on the result instead."""
    from cmdstanpy.utils import get_logger

    before = {name: os.environ.get(name) for name in toolchain.variables}
    level = get_logger().level
    os.environ.update(toolchain.variables)
    get_logger().setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        get_logger().setLevel(level)
        for name, value in before.items():
            if value is None:
                del os.environ[name]
            else:
                os.environ[name] = value


def programs() -> list[str]:
    return sorted(f.name[:-5] for f in resources.files("bayesie_stan").iterdir() if f.name.endswith(".stan"))


def _source(program: str | Path) -> str:
    """A packaged program by name, or any program by path, with its includes written in."""
    files = resources.files("bayesie_stan")
    text = (program if isinstance(program, Path) else files / f"{program}.stan").read_text(encoding="utf-8")
    return re.sub(r"#include (\S+)", lambda include: (files / include[1]).read_text(encoding="utf-8"), text)


def executable(program: str | Path, toolchain: Toolchain) -> Path:
    """Where the program is, or will be, built: keyed by its source and by the CmdStan that builds it."""
    digest = hashlib.sha256(f"{_source(program)}{toolchain.cmdstan}".encode()).hexdigest()[:16]
    name = Path(program).stem
    folder = cache_folder() / "programs" / f"{name}-{toolchain.version}-{digest}"
    return folder / (name + (".exe" if os.name == "nt" else ""))


def compiled(program: str | Path, toolchain: Toolchain) -> Any:
    """The program as a `CmdStanModel`, built under a lock if it is not in the cache."""
    import cmdstanpy

    target = executable(program, toolchain)
    if not target.is_file():
        with locked(target.parent):
            if not target.is_file():
                builder = toolchain._replace(variables={**toolchain.variables, **_apple_sdk(toolchain.variables)})
                announce(f"Compiling the Stan program '{target.stem}'. This takes under a minute, once.")
                building = target.parent / "building"
                shutil.rmtree(building, ignore_errors=True)
                building.mkdir(parents=True)
                source = building / f"{target.stem}.stan"
                source.write_text(_source(program), encoding="utf-8")
                try:
                    with activated(builder), stoppable(target.parent.name):
                        built = cmdstanpy.compile_stan_file(source, stanc_options={"O1": True})
                except (ValueError, RuntimeError) as error:
                    raise ToolchainError(
                        f"CmdStan at {toolchain.cmdstan} could not compile '{target.stem}'. Run `bayesie doctor`. "
                        f"The compiler said:\n{str(error)[-1500:]}"
                    ) from None
                Path(built).replace(target)
                shutil.rmtree(building)
    with activated(toolchain):
        return cmdstanpy.CmdStanModel(exe_file=target)
