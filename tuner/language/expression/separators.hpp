#pragma once

#include "tuner/language/syntax/lexed_file.hpp"

// A number with thousands separators would pass for a list of small ones.
namespace tuner {

// Fails on what can only be such a number: `1,000,000`, `1,024`, `1 000`, `1_000`, `1.000.000`.
void reject_separators(const LexedFile& file, Tokens tokens);

// Fails on a list of sizes without spaces that is far likelier to be one size: `65,536`,
// `3,145,728`, `999,999`, `1,234,567`.
void reject_split_sizes(const LexedFile& file, Tokens tokens);

}  // namespace tuner
