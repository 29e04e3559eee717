"""A whole run against a slow provider, beside the least time that its connections allow."""

import json
import math
import os
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from harness import Result

MockProvider = runpy.run_path(str(Path(__file__).parent.parent / "tests" / "mock_provider.py"))[
    "MockProvider"
]
TASKS = "premise pitch characters world dialogue barks branching quest endings history_south"


def timed_run(n_models, seconds, connections):
    """The command's time, start-up included. Its one rater is the bottleneck."""
    with MockProvider(seconds=seconds) as provider, tempfile.TemporaryDirectory() as folder:

        def entry(name):
            settings = {"max_connections": connections}
            return {
                "model": f"openai-api/mock/{name}",
                "base_url": provider.url,
                "settings": settings,
            }

        models = [entry(f"writer-{n}") for n in range(n_models)]
        config = Path(folder, "run.yaml")
        config.write_text(
            json.dumps({"models": models, "raters": [entry("judge")], "only": TASKS.split()})
        )
        command = [Path(sys.executable).with_name("storylab"), "benchmark", "run", config, "--yes"]
        start = time.perf_counter()
        subprocess.run(
            command, check=True, capture_output=True, env=os.environ | {"MOCK_API_KEY": "-"}
        )
        took = time.perf_counter() - start
        # Nothing can be rated until a first work is written.
        least = (1 + math.ceil(len(provider.to("judge")) / connections)) * seconds
    job = f"{len(provider.requests):,} calls of {seconds} s, {connections} at once"
    bound = f"the least possible, {least:.3g} s"
    return Result(
        job, bound, f"{took:.3g} s", f"{took / least:.2f}x", "at most 1.2x", took <= 1.2 * least
    )


def results():
    yield timed_run(6, 1, 8)
    yield timed_run(24, 2, 64)
