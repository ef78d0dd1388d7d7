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
        w, kernel, calls = self.random(40), self.kernel(SCALE), []

        def counted(*arguments):  # A Mock would keep the tensors, which the graph's pool forbids.
            calls.append(1)
            return type(kernel)._call_now(kernel, *arguments)

        with mock.patch.object(kernel, "_call_now", counted):
            for _ in range(5):
                x = self.random(5, 40)
                self.close(compiled(x, w), 2 * x * w)
        self.assertEqual(len(calls), 2)  # To warm up and to record. A replay never reaches Python.


if __name__ == "__main__":
    main_with_gpu()
