#include "tuner/language/shapes_file.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "tuner/language/expression/expression_tree.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/problems.hpp"
#include "tuner/language/syntax/wording.hpp"
#include "tuner/support/cell_text.hpp"
#include "tuner/support/csv.hpp"
#include "tuner/support/decode.hpp"
#include "tuner/support/files.hpp"
#include "tuner/support/text.hpp"

namespace tuner {
namespace {

// No name of a size holds one, so the first is the header's.
char delimiter_of(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \r\n"), text.size()));
  const std::size_t at = text.find_first_of(",;\t|\r\n");
  return at == std::string_view::npos || text[at] == '\r' || text[at] == '\n' ? ';' : text[at];
}

class ShapesReader {
 public:
  ShapesReader(const Template& kt, const SourceFile& file)
      : kt_(kt),
        reader_(file.text, delimiter_of(file.text), file.name),
        line_{.position = {file.name, 1, 1}} {}

  SizeLine read(std::span<const SizeLine> given) {
    if (!reader_.read_row(header_)) throw InputError(line_.position, "this file is empty", usage());
    for (std::size_t column = 0; column < header_.size(); ++column) name_column(column);
    check_columns(given);
    std::map<std::vector<std::int64_t>, double> shapes;
    for (std::vector<Cell> cells; reader_.read_row(cells);) {
      while (cells.size() > header_.size() && cells.back().text.empty()) cells.pop_back();
      if (cells.size() != header_.size()) {
        fail(cells.back(), fmt::format("this row has {}, and the header has {}",
                                       count_of(std::ssize(cells), "column"), header_.size()));
      }
      std::vector<std::int64_t> sizes;
      sizes.reserve(size_columns_.size());
      for (const std::size_t column : size_columns_) sizes.push_back(size_in(cells[column]));
      const double weight = weight_column_ ? weight_in(cells[*weight_column_]) : 1;
      if (weight > 0) shapes[sizes] += weight;
      if (shapes.size() > limits::shapes)
        fail(cells.front(), fmt::format("more shapes than the limit of {}", limits::shapes));
    }
    if (shapes.empty())
      throw InputError(line_.position, "this file has no shape with a weight above 0", usage());
    for (const auto& [sizes, weight] : shapes) {
      std::vector<Expression>& row = line_.rows.emplace_back();
      for (const std::int64_t size : sizes)
        row.push_back(constant_expression(size, line_.position));
      line_.weights.push_back(weight);
    }
    return std::move(line_);
  }

 private:
  [[nodiscard]] std::string usage() const {
    return fmt::format("write a header such as {},weight and then a row for each shape",
                       join(kt_.sizes, ","));
  }

  [[noreturn]] void fail(const Cell& cell, const std::string& message) const {
    throw InputError(reader_.position_of(cell), message, usage());
  }

  void name_column(std::size_t column) {
    const Cell& cell = header_[column];
    if (cell.text.empty()) return;  // A data frame's index.
    if (std::ranges::count(header_, cell.text, &Cell::text) > 1)
      fail(cell, fmt::format("two columns are named {}", quote(cell.text)));
    const auto size = std::ranges::find(kt_.sizes, cell.text);
    if (size != kt_.sizes.end()) {
      line_.sizes.push_back(size - kt_.sizes.begin());
      size_columns_.push_back(column);
    } else if (lowercase(cell.text) == "weight" && !weight_column_) {
      weight_column_ = column;
    } else {
      fail(cell, fmt::format("the column {} is neither a size nor the weight", quote(cell.text)));
    }
  }

  void check_columns(std::span<const SizeLine> given) const {
    if (line_.sizes.empty()) fail(header_.front(), "no column is named after a size");
    const std::vector<std::size_t> needed = independent_sizes(kt_);
    for (std::size_t size = 0; size < kt_.sizes.size(); ++size) {
      const auto has_it = [&](const SizeLine& line) {
        return std::ranges::count(line.sizes, size) != 0;
      };
      const bool is_given = std::ranges::any_of(given, has_it);
      if (is_given && has_it(line_))
        fail(header_.front(), fmt::format("size '{}' is given by --size too", kt_.sizes[size]));
      if (!is_given && !has_it(line_) && std::ranges::count(needed, size) != 0) {
        fail(header_.front(),
             fmt::format("no column is named '{}', and --size does not give it", kt_.sizes[size]));
      }
    }
  }

  // Data frames write 4096.0, but in 4.000 the dot may part thousands.
  [[nodiscard]] std::int64_t size_in(const Cell& cell) const {
    if (const auto whole = parse_integer(cell.text); whole && *whole >= 0) return *whole;
    const double real = parse_real(cell.text).value_or(-1);
    if (real >= 0 && real < 0x1p53 && real == std::floor(real) && !cell.text.ends_with(".000"))
      return static_cast<std::int64_t>(real);
    fail(cell, fmt::format("{} is not a size: a whole number, 0 or more", quote(cell.text)));
  }

  [[nodiscard]] double weight_in(const Cell& cell) const {
    const bool has_decimal_comma = reader_.delimiter() == ';';
    const double weight =
        parse_real(has_decimal_comma ? replace_all(cell.text, ",", ".") : cell.text).value_or(-1);
    if (weight >= 0 && weight < 1e100) return weight;
    fail(cell, fmt::format("{} is not a weight: a number, 0 or more", quote(cell.text)));
  }

  const Template& kt_;
  CsvReader reader_;
  SizeLine line_;
  std::vector<Cell> header_;
  std::vector<std::size_t> size_columns_;
  std::optional<std::size_t> weight_column_;
};

}  // namespace

SourceFile load_shapes(const std::filesystem::path& path) {
  return {path.string(), decode_text(read_file(path, limits::shapes_bytes))};
}

SizeLine read_shapes(const Template& kt, const SourceFile& file, std::span<const SizeLine> given) {
  return ShapesReader(kt, file).read(given);
}

}  // namespace tuner
