#!/usr/bin/env python3
"""Export shallow classifiers and transformers with static shapes at batch 1, where a 1 is ambiguous.

Usage: make_static.py OUT_DIR [NAME.EXPORTER ...]

The architectures are those of make_corpus.py, with fewer layers. Without names, each is exported in every way:

    torchscript   the legacy exporter
    dynamo        the torch.export-based exporter, with its optimizer, as it is by default
    raw           the same without its optimizer
"""

from __future__ import annotations

import sys
import warnings
import zlib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import timm
import torch
import torchvision
import transformers
from make_corpus import (
    Case,
    Tagger,
    UNet,
    classifier_case,
    export_torchscript,
    randomize,
    text_case,
    tokens,
)

VOCABULARY = 512
SMALL = {"vocab_size": VOCABULARY, "hidden_size": 64, "num_hidden_layers": 2, "intermediate_size": 128}


def image(model: torch.nn.Module, size: int = 64) -> Case:
    return classifier_case(model, dynamic_batch=False, size=size)


def text(model: transformers.PreTrainedModel, output: str) -> Case:
    return replace(text_case(model, output), inputs=tokens(VOCABULARY, 1, 16), dynamic_axes={})


CASES: dict[str, Callable[[], Case]] = {
    "resnet": lambda: image(torchvision.models.ResNet(torchvision.models.resnet.BasicBlock, [1, 1, 1, 1])),
    "mobilenet": lambda: image(torchvision.models.mobilenet_v3_small(width_mult=0.5, num_classes=10)),
    "shufflenet": lambda: image(torchvision.models.shufflenet_v2_x0_5(num_classes=10)),
    "swin": lambda: image(
        timm.create_model(
            "swin_tiny_patch4_window7_224", img_size=56, embed_dim=24, depths=(2, 2), num_heads=(3, 6)
        ),
        56,
    ),
    "vit": lambda: image(timm.create_model("vit_tiny_patch16_224", img_size=64, depth=2)),
    "torchvision_vit": lambda: image(torchvision.models.VisionTransformer(64, 16, 2, 4, 64, 128)),
    "bert": lambda: text(
        transformers.BertModel(transformers.BertConfig(**SMALL, num_attention_heads=4, attn_implementation="eager")),
        "last_hidden_state",
    ),
    "bert_sdpa": lambda: text(
        transformers.BertForSequenceClassification(transformers.BertConfig(**SMALL, num_attention_heads=4)), "logits"
    ),
    "gpt2": lambda: text(
        transformers.GPT2LMHeadModel(
            transformers.GPT2Config(
                vocab_size=VOCABULARY, n_embd=48, n_layer=2, bos_token_id=0, eos_token_id=0, use_cache=False
            )
        ),
        "logits",
    ),
    "llama": lambda: text(
        transformers.LlamaForCausalLM(
            transformers.LlamaConfig(**SMALL, num_attention_heads=8, num_key_value_heads=2, use_cache=False)
        ),
        "logits",
    ),
    "t5": lambda: text(
        transformers.T5EncoderModel(
            transformers.T5Config(
                vocab_size=VOCABULARY, d_model=64, d_kv=16, d_ff=128, num_layers=2, attn_implementation="eager"
            )
        ),
        "last_hidden_state",
    ),
    "unet": lambda: Case(randomize(UNet(), torch.randn(4, 3, 32, 32)), {"image": torch.randn(1, 3, 32, 32)}, ["mask"]),
    "lstm": lambda: Case(
        randomize(Tagger(VOCABULARY, 32)), {"input_ids": torch.randint(VOCABULARY, (1, 16))}, ["tags"]
    ),
}
EXPORTERS = ("torchscript", "dynamo", "raw")


def export(case: Case, exporter: str, path: Path) -> None:
    if exporter == "torchscript":
        export_torchscript(case, path)
        return
    program = torch.onnx.export(
        case.module,
        tuple(case.inputs.values()),
        dynamo=True,
        optimize=exporter == "dynamo",
        verbose=False,
        opset_version=18,
        input_names=list(case.inputs),
        output_names=list(case.outputs),
    )
    program.save(path, external_data=False)


def main(out_dir: Path, names: list[str]) -> None:
    warnings.simplefilter("ignore")
    torch.set_num_threads(1)
    out_dir.mkdir(parents=True, exist_ok=True)
    for name in names or [f"{model}.{exporter}" for exporter in EXPORTERS for model in CASES]:
        model, exporter = name.split(".")
        torch.manual_seed(zlib.crc32(model.encode()))
        case = CASES[model]()
        export(case, exporter, out_dir / f"{name}.onnx")
        print(name, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:])
