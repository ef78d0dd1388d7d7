"""Custom operators on a GPU: with Inductor, and in CUDA graphs."""

import unittest
from importlib.util import find_spec
from unittest import mock

from tests.harness import Case, main_with_gpu
from tests.python import torch_cases
from tests.python.samples import SCALE


@unittest.skipUnless(find_spec("torch"), "PyTorch is not installed")
class OnGpu(torch_cases.Operators, Case):
    place = "cuda"
    backend = "inductor"

    def test_a_graph_captures_it_with_its_backward(self):
        torch, operator = self.torch, self.scale_op()
        x, w = self.random(5, 40, requires_grad=True), self.random(40, requires_grad=True)
        samples = (x.detach().clone().requires_grad_(), w.detach().clone().requires_grad_())
        graphed = torch.cuda.make_graphed_callables(lambda x, w: operator(x, w, 2.0), samples)
        y = graphed(x, w)
        self.close(y, 2 * x * w)
        self.close(torch.autograd.grad(y.sum(), (x, w)), (2 * w.expand_as(x), 2 * x.sum(0)))

    def test_torch_compile_replays_it_from_a_graph(self):
        operator = self.scale_op()
        compiled = self.compiled(lambda x, w: operator(x, w, 2.0), mode="reduce-overhead")
        w = self.random(40)
        for at in range(4):
            x = self.random(5, 40)
            # A replay never comes back to Python.
            with self.calls_of(self.kernel(SCALE)) as calls:
                self.close(compiled(x, w), 2 * x * w)
            self.assertEqual(calls.called, at < 2)

    def calls_of(self, kernel):
        return mock.patch.object(kernel, "_call_now", wraps=kernel._call_now)


if __name__ == "__main__":
    main_with_gpu()
