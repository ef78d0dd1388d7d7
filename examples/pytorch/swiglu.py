"""Tunes a fused SwiGLU against PyTorch, and trains through it under torch.compile."""

from pathlib import Path

import torch

import tuner

FORWARD = Path(__file__).with_name("swiglu.kt")
BACKWARD = Path(__file__).with_name("swiglu_backward.kt")


def by_torch(gate: torch.Tensor, up: torch.Tensor) -> torch.Tensor:
    return torch.nn.functional.silu(gate) * up


def main() -> None:
    (result,) = tuner.tune(FORWARD, reference=by_torch)
    print(result.text)

    gate, up = torch.randn(2, 8, 512, 4096, dtype=torch.bfloat16, device="cuda")
    y = tuner.Kernel(FORWARD)(gate, up)
    print(y.shape, y.dtype)

    swiglu = tuner.custom_op(FORWARD, backward=BACKWARD)
    inputs = gate.requires_grad_(), up.requires_grad_()
    loss = torch.compile(lambda g, u: swiglu(g, u).float().sum(), fullgraph=True, dynamic=True)
    torch.testing.assert_close(
        torch.autograd.grad(loss(*inputs), inputs),
        torch.autograd.grad(by_torch(*inputs).float().sum(), inputs),
    )
    print("it agrees with PyTorch")


if __name__ == "__main__":
    main()
