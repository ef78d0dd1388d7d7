"""The module with PyTorch, on the cpu device."""

from tests.harness import Case
from tests.python import torch_cases
from tests.python.samples import main_with


class OnCpu(torch_cases.Calls, torch_cases.Operators, Case):
    place = "cpu"
    backend = "aot_eager"  # Inductor would spend a minute in the host's compiler.


if __name__ == "__main__":
    main_with("torch")
