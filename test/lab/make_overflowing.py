"""make_overflowing.py OUTDIR [NAME...]: exports two pretrained models that are known to overflow in float16.

Writes t5 and whisper as make_pretrained.py writes its models. Each is an encoder and a decoder, whose input is the
model's own answer. Whisper hears sentences spoken by espeak-ng, which must be installed.
"""

import io
import subprocess
import sys
import wave
from pathlib import Path

import numpy as np
import torch
import transformers
from make_pretrained import SPLITS, sentences

T5_SAMPLES, WHISPER_SAMPLES, TOKENS, SAMPLING_RATE = 12, 6, 24, 16_000
OUTPUTS = ["encoder_last_hidden_state", "logits"]


class BothOutputs(torch.nn.Module):
    def __init__(self, model, inputs):
        super().__init__()
        self.model, self.inputs = model, inputs

    def forward(self, *values):
        given = dict(zip(self.inputs, values))
        # Without a mask, the decoder looks for packed sequences with an operator that ONNX lacks.
        results = self.model(**given, decoder_attention_mask=torch.ones_like(given["decoder_input_ids"]), use_cache=False)
        return tuple(results[name] for name in OUTPUTS)


def load(kind, repository):
    return kind.from_pretrained(repository, dtype=torch.float32, attn_implementation="eager").eval()


def t5():
    model = load(transformers.T5ForConditionalGeneration, "google-t5/t5-small")
    tokenizer = transformers.AutoTokenizer.from_pretrained("google-t5/t5-small")

    def sample(batch):
        encoded = tokenizer([f"translate English to German: {each}" for each in batch], padding=True, return_tensors="pt")
        given = {name: encoded[name] for name in ("input_ids", "attention_mask")}
        return {**given, "decoder_input_ids": model.generate(**given, max_new_tokens=TOKENS)}

    samples = {split: [sample(batch) for batch in sentences(split)[:T5_SAMPLES]] for split in SPLITS}
    axes = {name: {0: "batch", 1: "sequence"} for name in ("input_ids", "attention_mask", OUTPUTS[0])}
    return model, samples, axes, 17


def speech(sentence):
    with wave.open(io.BytesIO(subprocess.check_output(["espeak-ng", "--stdout", sentence]))) as sound:
        audio, rate = np.frombuffer(sound.readframes(-1), np.int16) / 32768, sound.getframerate()
    return np.interp(np.arange(0, len(audio), rate / SAMPLING_RATE), np.arange(len(audio)), audio)


def whisper():
    model = load(transformers.WhisperForConditionalGeneration, "openai/whisper-tiny")
    processor = transformers.WhisperProcessor.from_pretrained("openai/whisper-tiny")

    def sample(batch):
        text = " ".join(batch[:2])
        features = processor(speech(text), sampling_rate=SAMPLING_RATE, return_tensors="pt").input_features
        processor.tokenizer.set_prefix_tokens(language="english", task="transcribe")
        return {"input_features": features, "decoder_input_ids": processor.tokenizer(text, return_tensors="pt").input_ids}

    samples = {split: [sample(batch) for batch in sentences(split)[:WHISPER_SAMPLES]] for split in SPLITS}
    # Before opset 17 its normalizations are spelled out, as in the exports that are published.
    return model, samples, {name: {0: "batch"} for name in ("input_features", OUTPUTS[0])}, 14


def write(folder, name):
    model, samples, axes, opset = {"t5": t5, "whisper": whisper}[name]()
    example = samples["calibration"][0]
    axes |= {port: {0: "batch", 1: "answer"} for port in ("decoder_input_ids", "logits")}
    torch.onnx.export(
        BothOutputs(model, list(example)).eval(), tuple(example.values()), folder / f"{name}.onnx", dynamo=False,
        opset_version=opset, input_names=list(example), output_names=OUTPUTS, dynamic_axes=axes,
    )
    for split in SPLITS:
        (folder / f"{name}.{split}").mkdir(exist_ok=True)
        for i, sample in enumerate(samples[split]):
            np.savez(folder / f"{name}.{split}" / f"{i:03}.npz", **{key: each.numpy() for key, each in sample.items()})
    print("wrote", name)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    Path(sys.argv[1]).mkdir(parents=True, exist_ok=True)
    for name in sys.argv[2:] or ["t5", "whisper"]:
        write(Path(sys.argv[1]), name)
