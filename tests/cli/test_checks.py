import unittest

from tests import harness
from tests.scenarios import data, sizes


class OnCpu(data.Data, data.Tolerances, sizes.Sizes, sizes.Oracle, harness.Case):
    pass


if __name__ == "__main__":
    unittest.main()
