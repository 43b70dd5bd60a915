"""Times a training step at the papers' sizes, on generated batches of 32.

    python benchmarks/training_step.py

DemaFormer has the shapes of QVHighlights, and MS-DETR those of ActivityNet Captions.
"""

import statistics
import timeit

import torch

from literal import LiteralLoss, transcribed
from vidspan import nn

_BATCH = 32


def generated(widths: nn.Widths, clips: int, tokens: int) -> tuple[nn.Inputs, nn.Targets]:
    inputs = nn.Inputs(
        torch.randn(_BATCH, clips, widths.video),
        torch.full([_BATCH], clips),
        torch.randn(_BATCH, tokens, widths.text),
        torch.full([_BATCH], tokens),
        audio=torch.randn(_BATCH, clips, widths.audio) if widths.audio else None,
        words=torch.randint(max(widths.vocabulary, 1), (_BATCH, tokens)),
    )
    windows = torch.rand(_BATCH, 1, 2).sort().values
    return inputs, nn.Targets(windows, torch.full([_BATCH], 1), torch.rand(_BATCH, clips).round())


def seconds_per_step(
    model: torch.nn.Module, loss: torch.nn.Module, batch: tuple[nn.Inputs, nn.Targets], steps: int
) -> float:
    """The median, after one step to warm up."""
    optimiser = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)

    def step() -> None:
        optimiser.zero_grad()
        sum(loss(model(batch[0]), *batch).values()).backward()
        optimiser.step()

    return statistics.median(timeit.repeat(step, number=1, repeat=steps + 1)[1:])


def main() -> None:
    torch.manual_seed(0)
    widths = nn.Widths(video=2816, text=512, audio=2048)
    model, batch = nn.DemaFormer(widths), generated(widths, clips=75, tokens=32)
    literal = seconds_per_step(transcribed(model), LiteralLoss(), batch, 7)
    fast = seconds_per_step(model, nn.DemaFormerLoss(), batch, 7)
    print(f"DemaFormer {fast:.2f} s; literal {literal:.2f} s; {literal / fast:.2f} times as fast")

    widths = nn.Widths(video=1024, text=300, vocabulary=2001)
    batch = generated(widths, clips=512, tokens=20)
    print(f"MS-DETR {seconds_per_step(nn.MSDETR(widths), nn.MSDETRLoss(), batch, 3):.1f} s")


if __name__ == "__main__":
    main()
