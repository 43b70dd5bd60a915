"""Times a training step at the papers' sizes, beside the literal form in float32.

    python -m benchmarks.speed.training_step [demaformer] [msdetr] [--float32]

The batches of 32 are generated. DemaFormer has the shapes of QVHighlights, and MS-DETR those of
ActivityNet Captions. It uses a GPU if there is one, and bf16 where the hardware has it.
To limit a newer CPU to AVX2, set ATEN_CPU_CAPABILITY=avx2 and ONEDNN_MAX_CPU_ISA=AVX2.
"""

import argparse
import statistics
import timeit
from collections.abc import Callable

import torch

from benchmarks.common.literal import LiteralLoss, transcribed
from vidspan import nn
from vidspan.core.machine import reduce_page_faults
from vidspan.encoders.runtime.devices import find_gpu, has_bf16

_DEVICE = find_gpu() or "cpu"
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


def stepper(
    model: torch.nn.Module, loss: torch.nn.Module, batch: tuple[nn.Inputs, nn.Targets], bf16: bool
) -> Callable[[], None]:
    optimiser = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)

    def step() -> None:
        optimiser.zero_grad()
        with torch.autocast(_DEVICE, torch.bfloat16, enabled=bf16):
            total = sum(loss(model(batch[0]), *batch).values())
        total.backward()
        optimiser.step()
        total.item()  # waits for a GPU

    return step


def compare(name: str, *, float32: bool) -> None:
    with torch.device(_DEVICE):
        if name == "demaformer":
            widths, rounds = nn.Widths(video=2816, text=512, audio=2048), 15
            model, batch = nn.DemaFormer(widths), generated(widths, clips=75, tokens=32)
            literal_loss, loss = LiteralLoss(), nn.DemaFormerLoss()
        else:
            widths, rounds = nn.Widths(video=1024, text=300, vocabulary=2001), 3
            model, batch = nn.MSDETR(widths), generated(widths, clips=512, tokens=20)
            literal_loss = loss = nn.MSDETRLoss()
    is_avx2 = _DEVICE == "cpu" and torch.backends.cpu.get_cpu_capability() == "AVX2"
    bf16 = has_bf16(_DEVICE) and not (is_avx2 or float32)
    steps = (
        stepper(transcribed(model), literal_loss, batch, False),
        stepper(model, loss, batch, bf16),
    )
    # In turns, so that both meet the same disturbances. The first round warms up.
    rounds = rounds if _DEVICE == "cpu" else 30
    times = [[timeit.timeit(step, number=1) for step in steps] for _ in range(rounds + 1)][1:]
    literal, fast = map(statistics.median, zip(*times, strict=True))
    print(
        f"{name} on {_DEVICE}, {'bf16' if bf16 else 'f32'}: {1000 * fast:.1f} ms; "
        f"literal {1000 * literal:.1f} ms; {literal / fast:.2f} times as fast",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=["demaformer", "msdetr"])
    parser.add_argument("--float32", action="store_true", help="even where there is bf16")
    arguments = parser.parse_args()
    reduce_page_faults()
    torch.manual_seed(0)
    for name in arguments.models:
        compare(name, float32=arguments.float32)


if __name__ == "__main__":
    main()
