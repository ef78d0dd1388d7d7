"""Kernels and operators on PyTorch's tensors, for the cpu device and for a GPU."""

import copy
import gc
import pickle
import weakref
from importlib import import_module
from unittest import mock

from tuner._reference import identify

import tuner
from tests.harness import COPY, template_text
from tests.python.samples import AXPY, EVERYTHING, PAIRS, SCALE, SCALE_BACKWARD

NO_CACHE = "/nonexistent/cache.db"
KERNELS = {}  # Each is compiled once.


def scale_by_torch(x, w, a):
    return a * x * w


class WithTorch:
    """A subclass gives the `place` of its tensors, and the `backend` of torch.compile."""

    def setUp(self):
        super().setUp()
        self.torch = import_module("torch")
        self.close = self.torch.testing.assert_close

    def kernel(self, template, **options):
        if template not in KERNELS:
            KERNELS[template] = tuner.Kernel(template, device=self.place, cache=NO_CACHE, **options)
        return KERNELS[template]

    def random(self, *shape, **options):
        return self.torch.randn(shape, device=self.place, **options)

    def scale_op(self, **options):
        return tuner.custom_op(self.kernel(SCALE), backward=self.kernel(SCALE_BACKWARD), **options)

    def compiled(self, function, **options):
        return self.torch.compile(function, fullgraph=True, backend=self.backend, **options)

    def no_recompiles(self):
        return self.torch.compiler.set_stance("fail_on_recompile")


class Calls(WithTorch):
    def test_a_repeated_call_stays_in_native_code_and_takes_new_addresses_and_values(self):
        pairs = self.kernel(PAIRS)
        pairs(self.random(6), bias=self.random(1), times=1)
        pairs(self.random(8), None, 1, n=6)
        with mock.patch.object(pairs, "_run", side_effect=AssertionError):
            x, bias = self.random(6), self.random(1)
            sums, count = pairs(self.torch.nn.Parameter(x), bias=bias, times=3)
            self.close(sums, 3 * x.view(3, 2).sum(1) + bias)
            self.assertEqual((count.tolist(), count.dtype), ([6], self.torch.int32))
            x = self.random(8)
            self.close(pairs(x, None, 2, n=6)[0], 2 * x[:6].view(3, 2).sum(1))
        self.assertEqual(pairs(x, None, 2, n=4)[1].tolist(), [4])

    def test_a_repeated_call_is_still_checked(self):
        scale, x, w, y = self.kernel(SCALE), self.random(4, 4), self.random(4), self.random(4, 4)
        scale(x, w, y, 1)
        for arguments, words in (
            ((x.T, w, y, 1), "'x' is not contiguous"),
            ((self.torch._neg_view(x), w, y, 1), "other signs"),
            ((x.int(), w, y, 1), "'x' is a buffer of float, but .* int"),
            ((x, w[:2], y, 1), "'w' has the shape"),
            ((x, w, x, 1), "'y' overlaps 'x'"),
            ((x, w, y, "1"), "'a' is given a str"),
            ((x, w, y, 1 << 70), "fits in 64 bits"),
            ((x.to_sparse(), w, y, 1), "pass a dense tensor"),
            ((x.to("meta"), w, y, 1), "tensor on meta"),
        ):  # fmt: skip
            with self.subTest(words), self.assertRaisesRegex(tuner.InputError, words):
                scale(*arguments)
        self.close(y, x * w)

    def test_a_conjugated_view_is_refused_in_a_repeated_call(self):
        same = self.kernel(template_text(COPY).replace("float", "float2"))
        x = self.random(4, dtype=self.torch.complex64)
        self.close(same(x), self.torch.view_as_real(x))
        self.assertRaisesRegex(tuner.InputError, "other signs", same, x.conj())

    def test_autograd_knows_that_a_tensor_was_written(self):
        for _ in range(2):  # The second call is a repeated one.
            x, y, w = self.random(4), self.random(4), self.random(4, requires_grad=True)
            loss = (w * y).sum()
            self.kernel(AXPY)(x, 1.0, y)
            self.assertRaisesRegex(RuntimeError, "inplace", loss.backward)

    def test_a_model_that_holds_kernels_can_be_copied(self):
        held = [self.kernel(AXPY), tuner.custom_op(self.kernel(AXPY))]
        self.assertEqual(copy.deepcopy(held), held)
        x, y = self.random(4, 3), self.random(3, 4)
        wanted = 2 * x + y.T
        held[1](x, 1.0, y.T)
        z = y.T.contiguous()
        pickle.loads(pickle.dumps(held[0]))(x, 1.0, z)
        self.close(z, wanted)

    def test_a_reference_that_calls_an_operator_of_the_users_is_never_taken_as_known(self):
        torch = self.torch
        with self.assertLogs("tuner"):
            keys = {identify(lambda x: torch.ops.mine.f(x), None, [], -1)[0] for _ in range(2)}
        self.assertEqual(len(keys), 2)

    def test_a_named_size_does_not_excuse_the_wrong_axes(self):
        with self.assertRaisesRegex(tuner.InputError, "does not fit"):
            self.kernel(SCALE)(self.random(4, 3), self.random(4), 1.0, cols=4)

    def test_no_tensor_is_kept_after_a_call(self):
        gc.disable()
        self.addCleanup(gc.enable)
        for call in (self.kernel(PAIRS), self.kernel(PAIRS), tuner.custom_op(self.kernel(PAIRS))):
            call(self.random(3), None, 1)  # PyTorch imports modules at an operator's first call.
            x = self.random(22)
            alive = list(map(weakref.ref, (x, *call(x, None, 1))))
            del x
            self.assertEqual([each() for each in alive], [None] * 3)

    def test_calls_compile_into_one_graph_for_all_shapes(self):
        scale, axpy, pairs = self.kernel(SCALE), self.kernel(AXPY), self.kernel(PAIRS)

        def model(x, w):
            y = scale(x.sin(), w, 2.0)
            z = self.torch.empty_like(x)
            scale(y, w, z, a=0.5, rows=x.shape[0] * x.shape[1], cols=x.shape[2])
            axpy(y, 3, z)
            return z + 1, *pairs(z, None, x.shape[0])

        compiled = self.compiled(model, dynamic=True)
        x, w = self.random(2, 3, 5), self.random(5)
        self.close(compiled(x, w), model(x, w))
        x, w = self.random(3, 7, 9), self.random(9)
        with self.no_recompiles():
            self.close(compiled(x, w), model(x, w))

    def test_a_compiled_call_changes_its_inout_and_takes_a_struct(self):
        kernel = self.kernel(EVERYTHING, fixed={"T": "float"})
        kernel.set_constant("bonus", self.torch.tensor([100], dtype=self.torch.int32))
        points = self.torch.zeros(2, 8, dtype=self.torch.uint8, device=self.place)
        line = self.torch.tensor([2, 0.5], dtype=self.torch.float64).numpy().tobytes()
        axpy, y = self.kernel(AXPY), self.torch.ones(2, device=self.place)
        self.compiled(lambda points, y: axpy(kernel(points, line), 2.0, y))(points, y)
        self.assertEqual(y.tolist(), [202, 202])

    def test_a_function_of_tensors_is_the_reference_and_the_baseline(self):
        places = set()

        def clamped(x, w, a):
            places.add(x.device.type)
            return a * x.relu() @ w.diag()

        tuning = {"reference": clamped, "library": "torch"}
        scale = tuner.Kernel(
            SCALE, device=self.place, cache=self.cache, on_miss="tune", tuning=tuning
        )
        x, w = self.random(6, 40), self.random(40)
        before = x.clone()
        with self.torch.autocast(self.place):
            y = scale(x, w, 3)
        self.close(y, 3 * before.relu() * w)
        self.close(x, before)
        choice = scale.lookup(rows=6, cols=40)
        self.assertEqual((choice.params, places), ({"CLAMP": True}, {self.place}))
        self.assertGreater(choice.details["baseline"]["time_us"], 0)

    def test_a_references_key_holds_its_weights_and_pytorchs_precision(self):
        def key(function):
            with self.assertNoLogs("tuner"):
                return identify(function, None, [], 0)[0]

        torch, layer = self.torch, self.torch.nn.Linear(2, 2, device=self.place)
        keys = [
            key(layer),
            key(torch.relu),
            key(torch.vmap(torch.relu)),
            key(torch.vmap(torch.relu, 1)),
        ]
        self.assertEqual(key(layer), keys[0])
        layer.bias.data += 1
        keys.append(key(layer))
        self.addCleanup(torch.set_float32_matmul_precision, torch.get_float32_matmul_precision())
        torch.set_float32_matmul_precision("medium")
        keys.append(key(layer))
        self.assertEqual(len(set(keys)), 6)


class Operators(WithTorch):
    def test_opcheck(self):
        x, w = self.random(2, 3, 8, requires_grad=True), self.random(8, requires_grad=True)
        for operator, arguments in (
            (self.scale_op(name="tests::scale"), (x, w, 2.0)),
            (tuner.custom_op(self.kernel(AXPY)), (self.random(9), 2.0, self.random(9))),
            (tuner.custom_op(self.kernel(PAIRS)), (self.random(9), None, 2)),
        ):
            results = self.torch.library.opcheck(operator, arguments)
            self.assertEqual(set(results.values()), {"SUCCESS"})
        self.close(self.torch.ops.tests.scale(x, w, 2.0), 2 * x * w)

    def test_gradients_match_autograds_eagerly_and_compiled_at_any_shape(self):
        def gradients(function, x, w):
            return self.torch.autograd.grad(function(x, w).sum(), (x, w))

        operator = self.scale_op()
        compiled = self.compiled(lambda x, w: operator(x.cos(), w, 3.0), dynamic=True)
        for at, shape in enumerate(((2, 3, 5), (4, 7, 33))):
            x, w = (
                self.random(*shape, requires_grad=True),
                self.random(shape[-1], requires_grad=True),
            )
            right = gradients(lambda x, w: scale_by_torch(x.cos(), w, 3), x, w)
            self.close(gradients(lambda x, w: operator(x.cos(), w, 3.0), x, w), right)
            with self.torch.compiler.set_stance("fail_on_recompile" if at else "default"):
                self.close(gradients(compiled, x, w), right)

    def test_any_layout_is_taken(self):
        x, w = self.random(8, 5).T, self.random(9)[1:]
        self.close(self.scale_op()(x, w, 2.0), 2 * x * w)

    def test_a_gradient_is_never_silently_missing(self):
        partial = SCALE_BACKWARD.replace("inout float dw", "scratch float dw")
        operator = tuner.custom_op(self.kernel(SCALE), backward=partial, device=self.place)
        x, w = self.random(2, 8), self.random(8, requires_grad=True)
        with self.assertRaisesRegex(tuner.InputError, "'w' needs a gradient.* no grad_w"):
            operator(x, w, 1.0).sum().backward()
        with self.assertRaisesRegex(RuntimeError, "no autograd formula"):
            tuner.custom_op(self.kernel(SCALE))(x, w, 1.0).sum().backward()

    def test_mistakes_are_named_when_it_is_made(self):
        for template, options, words in (
            (SCALE, {"backward": SCALE_BACKWARD.replace("grad_y", "g")}, "'g' of unscale matches nothing in scale\n.*grad_y, x, w, y"),
            (SCALE, {"backward": SCALE}, "'y' of scale matches nothing.*\n.*grad_x, grad_w"),
            (AXPY, {"backward": SCALE_BACKWARD}, "changes 'y' in place"),
            (SCALE, {"name": "no namespace"}, "mylib::norm"),
        ):  # fmt: skip
            with self.subTest(words), self.assertRaisesRegex(tuner.InputError, words):
                tuner.custom_op(template, device=self.place, **options)
