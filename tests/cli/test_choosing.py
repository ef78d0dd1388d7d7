import unittest

from tests import harness
from tests.scenarios import choosing, data_sets


class OnCpu(choosing.Choosing, data_sets.DataSets, harness.Case):
    pass


if __name__ == "__main__":
    unittest.main()
