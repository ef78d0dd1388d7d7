import unittest

from tests import harness
from tests.scenarios import races


class OnCpu(races.Races, harness.Case):
    pass


if __name__ == "__main__":
    unittest.main()
