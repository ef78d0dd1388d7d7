from tests import harness
from tests.scenarios import choosing, data_sets


class OnGpu(choosing.Choosing, data_sets.DataSets, harness.GpuCase):
    pass


if __name__ == "__main__":
    harness.main_with_gpu()
