#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "tuner/support/error.hpp"

namespace tuner {

struct Cell {
  std::string text;  // Unquoted and trimmed.
  int line = 1;
  int column = 1;
};

// Splits text into rows of cells, as in RFC 4180, with any delimiter and any kind of line end.
class CsvReader {
 public:
  // `text` must outlive the reader. `file` names it in errors.
  CsvReader(std::string_view text, char delimiter, std::string file);

  // Skips rows with nothing in them. False at the end. Throws InputError.
  bool read_row(std::vector<Cell>& cells);

  [[nodiscard]] char delimiter() const { return delimiter_; }
  [[nodiscard]] Position position_of(const Cell& cell) const;

 private:
  Cell read_cell();
  void read_quoted(Cell& cell);
  void skip_blanks();
  [[nodiscard]] bool at(char c) const { return offset_ < text_.size() && text_[offset_] == c; }
  [[nodiscard]] bool at_end_of_cell() const;
  char advance();

  std::string_view text_;
  char delimiter_;
  std::string file_;
  std::size_t offset_ = 0;
  int line_ = 1;
  int column_ = 1;
};

}  // namespace tuner
