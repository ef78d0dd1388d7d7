#include "tuner/import/recordings/csv_recording.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <functional>
#include <set>
#include <span>

#include "tuner/import/recordings/summary_rows.hpp"
#include "tuner/import/recordings/time_units.hpp"
#include "tuner/support/cell_text.hpp"
#include "tuner/support/csv.hpp"
#include "tuner/support/text.hpp"

namespace tuner::formats {
namespace {

constexpr std::string_view time_name = "time_ms";
constexpr int most_title_rows = 100;
constexpr std::size_t longest_quotation = 60;
// How spreadsheets, data frames and Kernel Tuner write that there is no time.
constexpr std::array<std::string_view, 11> failure_words{"",
                                                         "-",
                                                         "na",
                                                         "n/a",
                                                         "#n/a",
                                                         "null",
                                                         "none",
                                                         "failed",
                                                         "invalidconfig",
                                                         "compilationfailedconfig",
                                                         "runtimefailedconfig"};

std::string name_in(const Cell& cell) { return lowercase(cell.text); }

// In milliseconds, of a column named like `time_us` or `Time (us)`, or as KTT names it.
std::optional<double> unit_in(const Cell& cell) {
  const std::string name = name_in(cell);
  for (const std::string_view stem :
       {"time", "computation duration", "total duration", "kernel duration"}) {
    const std::size_t first = name.find_first_not_of(" _([", stem.size());
    if (name.starts_with(stem) && first != stem.size() && first != std::string::npos)
      return milliseconds_named(name.substr(first, name.find_first_of(")]") - first));
  }
  return std::nullopt;
}

bool names_time(const Cell& cell) { return unit_in(cell).has_value(); }

// `tuner report` marks a param that has the name of one of its own columns.
std::string param_name_in(const Cell& cell) {
  constexpr std::string_view mark = "template.";
  return cell.text.substr(cell.text.starts_with(mark) ? mark.size() : 0);
}

std::string quotation(const Cell& cell) {
  const bool is_long = cell.text.size() > longest_quotation;
  return fmt::format("'{}{}'", cell.text.substr(0, longest_quotation), is_long ? "..." : "");
}

std::string with_decimal_point(std::string text) {
  std::ranges::replace(text, ',', '.');
  return text;
}

// A reader just past the header, with the delimiter that makes `time_ms` a column of its own.
CsvReader find_header(std::string_view text, const std::string& file, std::vector<Cell>& header) {
  std::optional<Position> without_unit;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    CsvReader reader(text, delimiter, file);
    try {
      for (int row = 0; row <= most_title_rows && reader.read_row(header); ++row) {
        if (header.size() > 1 && std::ranges::any_of(header, names_time)) return reader;
        if (const auto cell = std::ranges::find(header, "time", name_in); cell != header.end())
          without_unit = reader.position_of(*cell);
      }
    } catch (const InputError&) {
      continue;  // With the wrong delimiter, quotes seem misplaced.
    }
  }
  if (without_unit) {
    throw InputError(*without_unit, "the column 'time' has no unit",
                     "name it time_ms or time_us; Kernel Tuner's times are in ms");
  }
  throw InputError({file, 1, 1}, "found no header with the names of the params and 'time_ms'",
                   "a recording is a CSV file that starts like BLOCK,UNROLL,time_ms, or a cache "
                   "file of Kernel Tuner, or T4 results");
}

class Parser {
 public:
  Parser(std::string_view text, const std::string& file)
      : reader_(find_header(text, file, header_)) {
    while (header_.back().text.empty()) header_.pop_back();
    if (!read_columns_of_ktt()) read_columns();
    if (param_columns_.empty()) fail(header_.back(), "the header names no param", {});
    decimal_comma_ = uses_decimal_comma();
  }

  Recording parse() {
    std::vector<std::string> names;
    names.reserve(param_columns_.size());
    for (const std::size_t column : param_columns_) names.push_back(param_name_in(header_[column]));
    Recording recording(names);
    SummaryRows summaries;
    for (std::vector<Cell> cells; reader_.read_row(cells) && !ends_results(cells);) {
      if (!holds_data(cells)) continue;
      check_partial_summary(cells);
      fit_to_header(cells);
      check_problem(cells);
      std::vector<Value> values;
      values.reserve(param_columns_.size());
      for (const std::size_t column : param_columns_) values.push_back(value_in(cells, column));
      const std::optional<double> time = time_in(cells[time_column_]);
      recording.add_row(std::move(values), time ? std::optional(*time * unit_ms_) : std::nullopt);
      summaries.add(label_cells(cells), time);
    }
    if (const auto label = summaries.find()) fail_summary(*label);
    if (recording.rows().empty()) fail(header_.front(), "there are no rows below the header", {});
    return recording;
  }

 private:
  // After the time, `tuner report` writes other results, and from `device` on the problem.
  [[nodiscard]] bool starts_report_columns(std::size_t column) const {
    return column > 0 && column + 1 < header_.size() && names_time(header_[column - 1]) &&
           name_in(header_[column]) == "status" && name_in(header_[column + 1]) == "best";
  }

  // The durations and the launches' sizes come first, and the code's resources and counters last.
  bool read_columns_of_ktt() {
    if (name_in(header_[0]) != "kernel name" || !names_time(header_[1])) return false;
    time_column_ = 1;
    unit_ms_ = unit_in(header_[1]).value_or(1);
    for (std::size_t column = 2; column < header_.size(); ++column) {
      const std::string name = name_in(header_[column]);
      if (name.starts_with("maximum work-group size")) break;
      if (!names_time(header_[column]) && !name.starts_with("global size") &&
          !name.starts_with("local size"))
        param_columns_.push_back(column);
    }
    return true;
  }

  // KTT lists its failures last, under another header.
  [[nodiscard]] static bool ends_results(const std::vector<Cell>& cells) {
    return cells.size() > 1 && cells[0].text == "Kernel name" && cells[1].text == "Status";
  }

  // A first column with no name is a data frame's index.
  void read_columns() {
    std::set<std::string> names;
    const bool has_milliseconds = std::ranges::count(header_, time_name, name_in) != 0;
    for (std::size_t column = 0; column < header_.size(); ++column) {
      const Cell& cell = header_[column];
      if (starts_report_columns(column)) {
        const auto results = std::span(header_).subspan(column);
        problem_columns_ = results.end() - std::ranges::find(results, "device", name_in);
        break;
      }
      if (cell.text.empty() && names.empty()) continue;
      if (cell.text.empty()) fail(cell, "this column has no name", {});
      // Beside `time_ms`, a column such as `time_s` is a param, as `tuner report` may write one.
      const bool is_time = name_in(cell) == time_name || (names_time(cell) && !has_milliseconds);
      if (!names.insert(is_time ? std::string(time_name) : cell.text).second) {
        fail(cell, fmt::format("there are two columns named {}", quotation(cell)), {});
      }
      if (is_time) {
        time_column_ = column;
        unit_ms_ = unit_in(cell).value_or(1);
      } else {
        param_columns_.push_back(column);
      }
    }
  }

  // The first time with a decimal mark decides for the whole file.
  [[nodiscard]] bool uses_decimal_comma() const {
    CsvReader ahead = reader_;
    for (std::vector<Cell> cells; ahead.read_row(cells);) {
      if (!holds_data(cells) || cells.size() <= time_column_) continue;
      const std::string& time = cells[time_column_].text;
      if (const auto mark = time.find_last_of(".,"); mark != std::string::npos) {
        return time[mark] == ',';
      }
    }
    return reader_.delimiter() == ';';
  }

  // Neither a comment nor the header again, as where files were joined.
  [[nodiscard]] bool holds_data(const std::vector<Cell>& cells) const {
    if (cells.front().text.starts_with('#') && time_column_ != 0) return false;
    return cells.size() < header_.size() ||
           !std::ranges::equal(header_, std::span(cells).first(header_.size()), {}, &Cell::text,
                               &Cell::text);
  }

  // Those of the params, and of a data frame's index.
  [[nodiscard]] std::vector<const Cell*> label_cells(const std::vector<Cell>& cells) const {
    std::vector<const Cell*> labels;
    for (std::size_t column = 0; column <= param_columns_.back(); ++column) {
      if (column != time_column_) labels.push_back(&cells[column]);
    }
    return labels;
  }

  // A summary seldom fills all columns: it has a label and one figure.
  void check_partial_summary(const std::vector<Cell>& cells) const {
    const auto is_filled = [&](std::size_t column) {
      return column < cells.size() && !cells[column].text.empty();
    };
    const bool has_all_cells = cells.size() >= header_.size() || reader_.delimiter() == '\t';
    if (has_all_cells && std::ranges::all_of(param_columns_, is_filled)) return;
    const auto label = std::ranges::find_if(cells, is_summary_label, &Cell::text);
    const auto filled = std::ranges::count_if(cells, std::not_fn(&std::string::empty), &Cell::text);
    if (label != cells.end() && filled <= 2) fail_summary(*label);
  }

  [[noreturn]] void fail_summary(const Cell& label) const {
    fail(label, fmt::format("{} marks a summary row, not a configuration", quotation(label)),
         "delete the row, or start it with #; if that is a param's value, rename it");
  }

  void fit_to_header(std::vector<Cell>& cells) const {
    while (cells.size() > header_.size() && cells.back().text.empty()) cells.pop_back();
    // Editors strip the tab before an empty time.
    if (reader_.delimiter() == '\t' && cells.size() == time_column_) cells.push_back({});
    if (cells.size() == header_.size()) return;
    const bool too_many = cells.size() > header_.size();
    fail(
        too_many ? cells[header_.size()] : cells.back(),
        fmt::format("this row has {} columns, but the header has {}", cells.size(), header_.size()),
        too_many ? "put quotes round a value that holds the delimiter"
                 : "a configuration that failed keeps its delimiter, with an empty time");
  }

  void check_problem(const std::vector<Cell>& cells) {
    if (first_row_.empty()) first_row_ = cells;
    for (std::size_t column = cells.size() - problem_columns_; column < cells.size(); ++column) {
      if (cells[column].text == first_row_[column].text) continue;
      fail(cells[column],
           fmt::format("this row is of another problem: {} is {}, but {} above",
                       quotation(header_[column]), quotation(cells[column]),
                       quotation(first_row_[column])),
           "write one with `tuner report --format csv` and --gpu, --size, --fixed or --l2");
    }
  }

  [[nodiscard]] Value value_in(const std::vector<Cell>& cells, std::size_t column) const {
    const Cell& cell = cells[column];
    if (cell.text.empty()) {
      fail(cell, fmt::format("{} has no value", quotation(header_[column])),
           "only the time may be empty; if this row sums up the others, delete it");
    }
    if (decimal_comma_) {
      const std::string number = with_decimal_point(cell.text);
      if (parse_real(number)) return parse_value(number);
    }
    return parse_value(cell.text);
  }

  [[nodiscard]] std::optional<double> time_in(const Cell& cell) const {
    if (std::ranges::count(failure_words, lowercase(cell.text)) > 0) return std::nullopt;
    const auto time = parse_real(with_decimal_point(cell.text));
    if (!time) {
      fail(cell, fmt::format("the time {} is not a number", quotation(cell)),
           "write a number with no unit or thousands separator, or nothing for a failure");
    }
    if (cell.text.find(decimal_comma_ ? '.' : ',') != std::string::npos) {
      fail(cell,
           fmt::format("the time {} has another decimal mark than those above", quotation(cell)),
           "use one decimal mark throughout, and no thousands separator");
    }
    return time;
  }

  [[noreturn]] void fail(const Cell& cell, std::string_view message, std::string_view hint) const {
    throw InputError(reader_.position_of(cell), message, hint);
  }

  std::vector<Cell> header_;
  CsvReader reader_;
  std::vector<std::size_t> param_columns_;
  std::size_t time_column_ = 0;
  double unit_ms_ = 1;
  std::size_t problem_columns_ = 0;  // The last ones.
  std::vector<Cell> first_row_;
  bool decimal_comma_ = false;
};

}  // namespace

Recording parse_csv_recording(std::string_view text, const std::string& file) {
  return Parser(text, file).parse();
}

}  // namespace tuner::formats
