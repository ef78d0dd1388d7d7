import unittest

from tests import harness
from tests.scenarios import arguments


class OnCpu(arguments.Arguments, harness.Case):
    pass


if __name__ == "__main__":
    unittest.main()
