#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace tuner::formats {

// The value of a param. A whole number is always an integer, so that 32 and 32.0 are one value.
using Value = std::variant<std::int64_t, double, bool, std::string>;

Value parse_value(std::string_view text);
std::string to_text(const Value& value);

// The configurations of a kernel with their times, whichever format they were read from.
class Recording {
 public:
  struct Param {
    std::string name;
    std::map<Value, std::uint32_t> ids;  // Of the values that occur, counted from 0.
  };
  struct Row {
    std::vector<std::uint32_t> ids;  // One for each param.
    std::optional<double> time_ms;   // Empty if the configuration failed.
  };

  explicit Recording(const std::vector<std::string>& param_names);

  // A time that is not positive and finite is how other tools write a failure.
  void add_row(std::vector<Value> values, std::optional<double> time_ms);
  void mark_cut_short() { cut_short_ = true; }

  [[nodiscard]] const std::vector<Param>& params() const { return params_; }
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }
  [[nodiscard]] const Value& value(std::size_t row, std::size_t param) const;
  // How many rows count as failed although they gave a number for the time.
  [[nodiscard]] std::size_t impossible_times() const { return impossible_times_; }
  // Whether its file ends too soon, as after a crash.
  [[nodiscard]] bool cut_short() const { return cut_short_; }

 private:
  std::vector<Param> params_;
  std::vector<Row> rows_;
  std::size_t impossible_times_ = 0;
  bool cut_short_ = false;
};

// CSV, a cache file of Kernel Tuner, or results of KTT or in T4, gzipped or not. Throws InputError.
Recording read_recording(const std::filesystem::path& path);

}  // namespace tuner::formats
