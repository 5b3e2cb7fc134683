#!/usr/bin/env python3
"""Export decoders with a key-value cache, as make_corpus.py exports its models.

Usage: make_decoders.py OUT_DIR [NAME ...]

The first inputs are a prompt with left padding and an empty cache. The second are one step after a filled cache.
"""

from __future__ import annotations

from pathlib import Path

import torch
import transformers
from make_corpus import Case, Inputs, export_dynamo, export_torchscript, main, randomize
from torch import Tensor, nn

LAYERS, KEY_HEADS, HEAD_WIDTH, VOCABULARY = 3, 4, 32, 1024
CACHE = [f"{kind}_{layer}" for layer in range(LAYERS) for kind in ("key", "value")]


class Step(nn.Module):
    """Takes and gives the cache as plain tensors."""

    def __init__(self, attention: str) -> None:
        super().__init__()
        config = transformers.LlamaConfig(
            vocab_size=VOCABULARY,
            hidden_size=3 * KEY_HEADS * HEAD_WIDTH,
            intermediate_size=512,
            num_hidden_layers=LAYERS,
            num_attention_heads=3 * KEY_HEADS,
            num_key_value_heads=KEY_HEADS,
            attn_implementation=attention,
        )
        self.model = transformers.LlamaForCausalLM(config)

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        ids, mask, positions, *past = inputs
        cache = transformers.DynamicCache()
        for layer in range(LAYERS):
            cache.update(past[2 * layer], past[2 * layer + 1], layer)
        logits = self.model(ids, mask, positions, cache, use_cache=True).logits
        return logits, *(tensor for layer in cache.layers for tensor in (layer.keys, layer.values))


def step_inputs(batch: int, length: int, past: int) -> Inputs:
    mask = torch.ones(batch, past + length, dtype=torch.int64)
    mask[-1, :3] = 0
    return {
        "input_ids": torch.randint(VOCABULARY, (batch, length)),
        "attention_mask": mask,
        "position_ids": (mask.cumsum(-1) - 1).clamp(min=0)[:, past:].contiguous(),
        **{f"past_{name}": torch.randn(batch, KEY_HEADS, past, HEAD_WIDTH) for name in CACHE},
    }


def exported(attention: str, export, path: Path, **options) -> Case:
    """Tracing needs a cache that is not empty, and sizes that differ."""
    inputs = step_inputs(2, 5, 7)
    outputs = ["logits", *(f"present_{name}" for name in CACHE)]
    axes = {name: {0: "batch", 1: "sequence"} for name in ("input_ids", "position_ids", "logits")}
    axes["attention_mask"] = {0: "batch", 1: "total"}
    for name in CACHE:
        axes |= {f"past_{name}": {0: "batch", 2: "past"}, f"present_{name}": {0: "batch", 2: "total"}}
    module = randomize(Step(attention))
    export(Case(module, inputs, outputs, axes), path, **options)
    return Case(module, step_inputs(2, 16, 0), outputs, axes, step_inputs(3, 1, 27))


def llama_cache(path: Path) -> Case:
    """3-layer Llama with grouped heads: dynamo, with scaled dot-product attention."""
    return exported("sdpa", export_dynamo, path, external_data=False)


def llama_cache_eager(path: Path) -> Case:
    """The same from the TorchScript exporter, with eager attention."""
    return exported("eager", export_torchscript, path)


if __name__ == "__main__":
    main((llama_cache, llama_cache_eager), __doc__)
