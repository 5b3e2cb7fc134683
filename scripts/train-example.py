"""Trains media/examples/shapes.onnx and draws its samples. Run it with the lab's Python, from the project's root.

The model tells six shapes apart in noisy pictures of 32 by 32 pixels, all of which this script draws.
"""

from pathlib import Path

import numpy as np
import torch
from torch import nn

FOLDER = Path("media/examples")
SIZE, STEPS, BATCH = 32, 700, 48
SAMPLES, SAMPLE_BATCH = 12, 16

# Each tells whether a point lies inside the shape, which has a radius of about 1.
SHAPES = {
    "disc": lambda x, y: np.hypot(x, y) < 1,
    "ring": lambda x, y: abs(np.hypot(x, y) - 0.8) < 0.25,
    "square": lambda x, y: np.maximum(abs(x), abs(y)) < 0.85,
    "triangle": lambda x, y: (y > -0.6) & (y < 1.2 - 1.7 * abs(x)),
    "cross": lambda x, y: (np.minimum(abs(x), abs(y)) < 0.25) & (np.maximum(abs(x), abs(y)) < 1),
    "bar": lambda x, y: (abs(x) < 1) & (abs(y) < 0.3),
}


def draw(random, count):
    labels = random.integers(len(SHAPES), size=count)
    rows, columns = np.mgrid[:SIZE, :SIZE]
    pictures = []
    for label in labels:
        (left, top), radius, angle = random.uniform(12, 20, 2), random.uniform(6, 11), random.uniform(0, 2 * np.pi)
        point = (columns - left + 1j * (rows - top)) * np.exp(1j * angle) / radius
        inside = list(SHAPES.values())[label](point.real, point.imag)
        pictures.append(0.2 + random.uniform(0.3, 0.7) * inside + random.normal(0, 0.12, inside.shape))
    # Few grey levels keep the files of samples small.
    return (np.round(np.clip(pictures, 0, 1) * 16) / 16).astype(np.float32)[:, None], labels


def block(inputs, outputs, stride):
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


class Classifier(nn.Module):
    def __init__(self):
        super().__init__()
        self.features = nn.Sequential(block(1, 16, 1), block(16, 48, 2), block(48, 64, 1), block(64, 96, 2))
        self.pool = nn.AdaptiveAvgPool2d(1)
        self.head = nn.Linear(96, len(SHAPES))

    def forward(self, pictures):
        return self.head(self.pool(self.features(pictures)).flatten(1))


def main():
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    model = Classifier()
    optimizer = torch.optim.AdamW(model.parameters())
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 6e-3, total_steps=STEPS)
    for _ in range(STEPS):
        pictures, labels = map(torch.from_numpy, draw(random, BATCH))
        optimizer.zero_grad()
        nn.functional.cross_entropy(model(pictures), labels).backward()
        optimizer.step()
        schedule.step()

    pictures, labels = map(torch.from_numpy, draw(random, 1000))
    with torch.no_grad():
        print(f"{(model.eval()(pictures).argmax(1) == labels).float().mean():.1%} of new pictures are right")
    axes = {"pictures": {0: "batch"}, "logits": {0: "batch"}}
    torch.onnx.export(
        model, pictures[:2], FOLDER / "shapes.onnx", dynamo=False, opset_version=17, do_constant_folding=False,
        input_names=["pictures"], output_names=["logits"], dynamic_axes=axes,
    )
    (FOLDER / "shapes.samples").mkdir(exist_ok=True)
    for index in range(SAMPLES):
        np.savez_compressed(FOLDER / "shapes.samples" / f"{index:02}.npz", pictures=draw(random, SAMPLE_BATCH)[0])


if __name__ == "__main__":
    main()
