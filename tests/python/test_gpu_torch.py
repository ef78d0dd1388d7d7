"""Calls on PyTorch's tensors on a GPU: repeated, on streams, and under torch.compile."""

import threading
import unittest
from importlib.util import find_spec

import tuner
from tests.harness import Case, main_with_gpu
from tests.python import torch_cases
from tests.python.samples import AXPY, LATE_FILL, SCALE


@unittest.skipUnless(find_spec("torch"), "PyTorch is not installed")
class OnGpu(torch_cases.Calls, Case):
    place = "cuda"
    backend = "inductor"

    def test_a_repeated_call_takes_the_stream_that_is_current_then(self):
        fill, cuda = self.kernel(LATE_FILL), self.torch.cuda
        x, y = self.random(40), self.random(40)
        for _ in range(2):
            fill(y)
        self.assertEqual((y + y).tolist(), [14] * 40)
        with cuda.stream(cuda.Stream()):
            fill(x)
            self.assertEqual((x + x).tolist(), [14] * 40)

    def test_a_new_thread_may_repeat_a_call(self):
        scale, x, w, results = self.kernel(SCALE), self.random(3, 8), self.random(8), []
        scale(x, w, 1)
        thread = threading.Thread(target=lambda: results.append(scale(x, w, 2)))
        thread.start()
        thread.join()
        self.close(results, [2 * x * w])

    def test_nothing_is_tuned_during_a_capture(self):
        axpy = tuner.Kernel(AXPY, cache=self.cache, on_miss="tune")
        x, y, graph = self.random(8), self.random(8), self.torch.cuda.CUDAGraph()
        with self.torch.cuda.graph(graph):
            y.copy_(x)
            self.assertRaisesRegex(tuner.InputError, "before the capture", axpy, x, 1, y)
        graph.replay()
        self.close(y, x)


if __name__ == "__main__":
    main_with_gpu()
