"""Run a function in a fresh process on chosen cores, and watch its time and memory."""

import os
import pickle
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import psutil

HERE = Path(__file__).parent
_POLL_SECONDS = 0.2


class Outcome(NamedTuple):
    value: Any
    gigabytes: float
    """The peak of the resident memory, summed over the process and its workers."""
    log: str


@dataclass
class Bench:
    """Where one job's measurements run. `smoke` asks for sizes that only show that it works."""

    cores: list[int]
    peers: Path
    smoke: bool = False
    versions: dict[str, str] = field(default_factory=dict)
    """Of the peers, which the job fills in."""

    def ours(self, function: str, *arguments, **environment: str) -> Outcome:
        """Call `module:function` in lenslib's environment, by default with an empty cache."""
        return self._run(sys.executable, function, arguments, environment)

    def peer(self, function: str, *arguments, **environment: str) -> Outcome:
        """Call `module:function` in the peers' environment, which is installed if need be."""
        # Never the caller's own setting, or uv would replace lenslib's environment.
        variables = os.environ | {"UV_PROJECT_ENVIRONMENT": str(self.peers), "VIRTUAL_ENV": ""}
        command = ["uv", "sync", "--quiet", "--locked", "--project", HERE / "peers"]
        subprocess.run(command, env=variables, check=True)
        return self._run(self.peers / "bin/python", f"peers.{function}", arguments, environment)

    def _run(self, python: str | Path, function: str, arguments: tuple, variables: dict) -> Outcome:
        with tempfile.TemporaryDirectory() as scratch:
            exchange, log = Path(scratch, "exchange.pickle"), Path(scratch, "log")
            exchange.write_bytes(pickle.dumps(arguments))
            defaults = {"JAX_PLATFORMS": "cpu", "LENSLIB_CACHE": scratch}
            # Without bytecode on disk, every import would be timed as a first import.
            defaults["PYTHONDONTWRITEBYTECODE"] = ""
            command = ["taskset", "--cpu-list", ",".join(map(str, self.cores)), python, "-m"]
            with log.open("ab") as stream:
                process = psutil.Popen(
                    [*command, f"{__package__}.child", f"{__package__}.{function}", exchange],
                    cwd=HERE.parents[1],
                    env=os.environ | defaults | variables,
                    stdout=stream,
                    stderr=stream,
                )
                peak = 0
                while process.poll() is None:
                    peak = max(peak, _resident_bytes(process))
                    time.sleep(_POLL_SECONDS)
            if process.returncode:
                raise RuntimeError(f"{function} failed:\n{log.read_text()[-4000:]}")
            return Outcome(pickle.loads(exchange.read_bytes()), peak / 1e9, log.read_text())


def _resident_bytes(root: psutil.Process) -> int:
    total = 0
    for process in root, *root.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss
    return total
