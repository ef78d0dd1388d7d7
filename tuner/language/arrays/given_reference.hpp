#pragma once

// A caller of libtuner may give a function of its own as the oracle and the baseline.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

namespace tuner {

// One use of that function. Its buffers lie in memory that the device worker shares.
struct ReferenceCall {
  struct Contents {
    std::size_t buffer = 0;
    bool is_result = false;  // The function fills it. An `inout` comes once each way.
    std::size_t offset = 0;
    std::size_t bytes = 0;
  };

  std::vector<std::int64_t> sizes;
  std::vector<std::string> fixed;
  std::vector<std::string> values;  // The bytes of each.
  std::vector<Contents> contents;   // Without the `optional` buffers that are null.
  // If not 0, the function is to be timed, on that many copies of its inputs in turn.
  std::size_t timed_copies = 0;
};

struct ReferenceAnswer {
  std::string failure;  // Empty if there was none.
  std::vector<double> times_us;
};

struct GivenReference {
  std::string name;
  std::string key;  // Changes whenever its results might.
  std::function<ReferenceAnswer(const ReferenceCall&, std::span<char> memory)> answer;
};

}  // namespace tuner
