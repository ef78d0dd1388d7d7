#include "tuner/support/csv.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "tuner/support/cell_text.hpp"

namespace tuner {
namespace {

constexpr std::size_t most_columns = 1024;

}  // namespace

CsvReader::CsvReader(std::string_view text, char delimiter, std::string file)
    : text_(text), delimiter_(delimiter), file_(std::move(file)) {}

bool CsvReader::read_row(std::vector<Cell>& cells) {
  while (offset_ < text_.size()) {
    cells.clear();
    do {
      cells.push_back(read_cell());
      if (cells.size() > most_columns) {
        throw InputError(position_of(cells.back()),
                         fmt::format("a row may have at most {} columns", most_columns), {});
      }
    } while (offset_ < text_.size() && advance() == delimiter_);
    if (std::ranges::any_of(cells, [](const Cell& cell) { return !cell.text.empty(); }))
      return true;
  }
  return false;
}

Position CsvReader::position_of(const Cell& cell) const { return {file_, cell.line, cell.column}; }

Cell CsvReader::read_cell() {
  skip_blanks();
  Cell cell{{}, line_, column_};
  if (at('"')) {
    read_quoted(cell);
  } else {
    while (!at_end_of_cell()) cell.text += advance();
  }
  cell.text = std::string(trimmed(cell.text));
  return cell;
}

void CsvReader::read_quoted(Cell& cell) {
  advance();
  while (true) {
    if (offset_ == text_.size()) {
      throw InputError(position_of(cell), "this quote is never closed", "is the file cut short?");
    }
    const char c = advance();
    if (c == '"' && !at('"')) break;
    if (c == '"') advance();
    cell.text += c;
  }
  skip_blanks();
  if (!at_end_of_cell()) {
    throw InputError({file_, line_, column_}, "there is text after the closing quote",
                     "write a quote inside quotes as \"\"");
  }
}

void CsvReader::skip_blanks() {
  while ((at(' ') || at('\t')) && !at(delimiter_)) advance();
}

bool CsvReader::at_end_of_cell() const {
  return offset_ == text_.size() || at(delimiter_) || at('\n') || at('\r');
}

// Every kind of line end comes out as one '\n'.
char CsvReader::advance() {
  const char c = text_[offset_++];
  ++column_;
  if (c != '\r' && c != '\n') return c;
  if (c == '\r' && at('\n')) ++offset_;
  ++line_;
  column_ = 1;
  return '\n';
}

}  // namespace tuner
