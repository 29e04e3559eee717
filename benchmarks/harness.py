"""Timing, and the rows of the results table."""

import subprocess
import sys
import time
from typing import NamedTuple


class Result(NamedTuple):
    job: str
    peer: str
    ours: str
    ratio: str
    target: str
    met: bool


def best_seconds(*jobs, repeats):
    """The best time of each job. They take turns, so that a busy moment hits them alike."""
    best = [float("inf")] * len(jobs)
    for _ in range(repeats):
        for index, job in enumerate(jobs):
            start = time.perf_counter()
            job()
            best[index] = min(best[index], time.perf_counter() - start)
    return best


def race(job, peer_name, peer, ours, target, repeats=7):
    """How many times faster ``ours`` is. A peer that takes over 3 s is timed once."""
    ours()
    [peer_time] = best_seconds(peer, repeats=1)
    if peer_time > 3:
        [our_time] = best_seconds(ours, repeats=repeats)
    else:
        peer_time, our_time = best_seconds(peer, ours, repeats=repeats)
    ratio = peer_time / our_time
    times = f"{peer_name}, {peer_time:.3g} s", f"{our_time:.3g} s"
    return Result(
        job, *times, f"{ratio:,.{0 if ratio > 20 else 1}f}x", f"{target}x", ratio >= target
    )


def python(code):
    return subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, text=True)


def measured(setup, work):
    """The seconds that work takes in a fresh process, and its peak size in GB, input included."""
    code = f"""
import re, sys, time
sys.path.insert(0, {sys.path[0]!r})
import storylab as sl
{setup}
start = time.perf_counter()
{work}
# Linux's own count: getrusage would include the parent's peak from before the fork.
peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
print(time.perf_counter() - start, int(peak) * 1024 / 1e9)
"""
    return map(float, python(code).stdout.split())


def peak_memory(job, setup, work, limit_gb):
    seconds, peak = measured(setup, work)
    return Result(
        job, "", f"{seconds:.3g} s", f"{peak:.2f} GB", f"under {limit_gb} GB", peak < limit_gb
    )
