#include "tuner/import/recordings/recording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "tuner/import/recordings/csv_recording.hpp"
#include "tuner/import/recordings/json_recording.hpp"
#include "tuner/import/recordings/text_file.hpp"
#include "tuner/import/recordings/xml_recording.hpp"
#include "tuner/support/cell_text.hpp"
#include "tuner/support/text.hpp"

namespace tuner::formats {
namespace {

constexpr std::size_t most_bytes = std::size_t{1} << 30;

}  // namespace

Value parse_value(std::string_view text) {
  if (const auto integer = parse_integer(text)) return *integer;
  if (const auto real = parse_real(text); real && std::isfinite(*real)) {
    if (std::trunc(*real) != *real || std::abs(*real) > 0x1p53) return *real;
    return static_cast<std::int64_t>(*real);
  }
  const std::string word = lowercase(text);
  if (word == "true" || word == "false") return word == "true";
  return std::string(text);
}

std::string to_text(const Value& value) {
  return std::visit([](const auto& held) { return fmt::format("{}", held); }, value);
}

Recording::Recording(const std::vector<std::string>& param_names) {
  for (const std::string& name : param_names) params_.push_back({name, {}});
}

void Recording::add_row(std::vector<Value> values, std::optional<double> time_ms) {
  if (time_ms && !(*time_ms > 0 && std::isfinite(*time_ms))) {
    ++impossible_times_;
    time_ms.reset();
  }
  Row& row = rows_.emplace_back(Row{std::vector<std::uint32_t>(params_.size()), time_ms});
  for (std::size_t i = 0; i < params_.size(); ++i) {
    auto& ids = params_[i].ids;
    row.ids[i] = ids.try_emplace(std::move(values[i]), ids.size()).first->second;
  }
}

const Value& Recording::value(std::size_t row, std::size_t param) const {
  const auto is_wanted = [&](const auto& entry) { return entry.second == rows_[row].ids[param]; };
  return std::ranges::find_if(params_[param].ids, is_wanted)->first;
}

Recording read_recording(const std::filesystem::path& path) {
  auto [text, cut_short] = read_text(path, most_bytes);
  const std::size_t start = text.find_first_not_of(" \t\r\n");
  if (start != std::string::npos && text[start] == '{') {
    return parse_json_recording(std::move(text), path.string());
  }
  if (text.starts_with("<?xml") || text.starts_with("<TuningData"))
    return parse_xml_recording(std::move(text), path.string());
  if (cut_short) text.erase(text.find_last_of("\r\n") + 1);  // Its last time may lack digits.
  Recording recording = parse_csv_recording(text, path.string());
  if (cut_short) recording.mark_cut_short();
  return recording;
}

}  // namespace tuner::formats
