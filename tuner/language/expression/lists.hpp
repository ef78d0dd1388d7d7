#pragma once

#include <vector>

#include "tuner/language/expression/expression_parser.hpp"

// The lists of values and of sizes that directives and command-line options share.
namespace tuner {

// VALUES, each once. Stops at the first token that cannot continue them.
std::vector<Literal> parse_value_list(Cursor& cursor, const Vocabulary& vocabulary);

// One value, which is not a range.
Literal parse_value(Cursor& cursor, const Vocabulary& vocabulary);

// Drops the values that repeat an earlier one.
void remove_repeats(std::vector<Literal>& values);

// `n =` or `(rows, cols) =`.
std::vector<Token> parse_size_names(Cursor& cursor);

// What follows them: `1, 2..9` or `(1, 2), (3, 4)`. Stops at the end, or before the next `name =`.
void parse_size_rows(Cursor& cursor, const Vocabulary& vocabulary, std::size_t columns,
                     const Place& place, SizeLine& line);

// Reads a whole line that gives other values to declared sizes, and adds it to `lines`. Its rows
// join those of an earlier line for the same sizes.
void parse_other_sizes(Cursor& cursor, const Vocabulary& vocabulary, const Place& place,
                       std::vector<SizeLine>& lines);

}  // namespace tuner
