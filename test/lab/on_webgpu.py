"""Runs a model on the real WebGPU provider, through run_on_webgpu.mjs and the lab's software Vulkan driver."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote, unquote

import numpy as np


def run_on_webgpu(lab, model, feeds):
    """The outputs by name for each feed, at the default optimizations, and the operators that ran on the CPU."""
    driver = Path(lab) / "lavapipe"
    environment = {
        **os.environ,
        "VK_DRIVER_FILES": str(next((driver / "share/vulkan/icd.d").glob("lvp_icd.*.json"))),
        "LD_LIBRARY_PATH": str(driver / "lib"),
    }
    with tempfile.TemporaryDirectory() as scratch:
        pairs = [(Path(scratch, f"in{index}"), Path(scratch, f"out{index}")) for index in range(len(feeds))]
        for (inputs, _), feed in zip(pairs, feeds):
            inputs.mkdir()
            for name, array in feed.items():
                np.save(inputs / f"{quote(name, safe='')}.npy", array)
        script = Path(__file__).with_name("run_on_webgpu.mjs")
        command = ["node", script, "--optimize", model, *(folder for pair in pairs for folder in pair)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=3600)
        if done.returncode != 0:
            raise RuntimeError(done.stderr.strip().splitlines()[-1])
        outputs = [{unquote(file.stem): np.load(file) for file in folder.iterdir()} for _, folder in pairs]
        return outputs, json.loads(done.stdout.splitlines()[-1])["ranOnCpu"]


def decibels(before, after):
    """The signal-to-noise ratio over lists of arrays. It is -100 if a NaN or an infinity has appeared."""
    signal = sum(np.square(each, dtype=float).sum() for each in before)
    noise = sum(np.square(a.astype(float) - b).sum() for a, b in zip(before, after))
    return float(10 * np.log10(signal / max(noise, 1e-300))) if np.isfinite(noise) else -100
