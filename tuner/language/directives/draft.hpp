#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "tuner/language/expression/expression_parser.hpp"
#include "tuner/language/source/sources.hpp"
#include "tuner/language/template.hpp"

namespace tuner {

// C++ in a directive. What it names is checked once all the names are known.
struct Fragment {
  enum class Kind {
    type,
    scratch_type,
    init,
    fill,
    value,
    value_with_addresses,
    expect,
    predicate,
    kernel,
    macro_value
  };

  Kind kind;
  Tokens tokens;
  std::string place;       // For messages: "the INIT of 'x'".
  std::string_view index;  // What stands for the element's index, if anything does.
  int directive_line = 0;
};

// A template whose directives are being read.
struct Draft {
  Draft(Template& growing, const Sources& code, const FileStore& files)
      : kt(growing), sources(code), file(code.files.front()), store(files), vocabulary(growing) {
    vocabulary.sized_types = &kt.sized_types;
  }

  Template& kt;
  const Sources& sources;
  const LexedFile& file;
  const FileStore& store;
  Vocabulary vocabulary;
  std::vector<Fragment> fragments;
  int line = 0;  // Of the directive being read.

  void declare(const Token& name, Name::Kind kind, std::size_t index) {
    vocabulary.names.declare(file, name, kind, index);
  }
  // `fragment.tokens` must not be empty.
  Snippet add(Fragment fragment) {
    fragment.directive_line = line;
    const Tokens tokens = fragments.emplace_back(std::move(fragment)).tokens;
    return {as_written(tokens), file.position(tokens.front())};
  }
};

// Reads one directive, from its keyword on.
void parse_directive(Draft& draft, Cursor cursor);

// Each of these reads what follows the keyword.
void parse_buffer(Draft& draft, Cursor& cursor, Buffer::Role role);
void parse_value_line(Draft& draft, Cursor& cursor);
void parse_expect(Draft& draft, Cursor& cursor);
void parse_in_place(Draft& draft, Cursor& cursor);
void parse_optional(Draft& draft, Cursor& cursor);
void parse_descriptor(Draft& draft, Cursor& cursor, bool is_texture);
void parse_compare(Draft& draft, Cursor& cursor);
void parse_accept(Draft& draft, Cursor& cursor);
void parse_tolerance(Draft& draft, Cursor& cursor);
void parse_limit(Draft& draft, Cursor& cursor);
void parse_data(Draft& draft, Cursor& cursor);
void parse_launch(Draft& draft, Cursor& cursor);
void parse_reference(Draft& draft, Cursor& cursor);
void parse_baseline(Draft& draft, Cursor& cursor);

// These two read a name. The first fails unless it is a buffer's, the second an output's.
std::size_t parse_buffer_name(const Draft& draft, Cursor& cursor, std::string_view usage);
Buffer& parse_output(Draft& draft, Cursor& cursor, std::string_view directive);

// Reads `x`, `x + EXPR` or `&x[EXPR]`, if the cursor is at a buffer's name or at `&` and one.
std::optional<Argument::OfBuffer> parse_address(const Draft& draft, Cursor& cursor,
                                                const Place& place);

// Empty if `code` is no EXPR, or means something else as C++.
std::optional<Expression> as_expression(const Draft& draft, Tokens code);
// Empty unless `code` is floating-point arithmetic that a launcher can do.
std::optional<RealFormula> as_real_formula(const Draft& draft, Tokens code);

// Sets the value's origin and parts. Throws InputError if it holds an address, and something else
// that a launcher could not work out.
void find_parts(const Draft& draft, Tokens code, Value& value);

// Once all directives are read: fills in what each line takes indirectly, and checks what spans
// lines.
void link_directives(Template& kt);

// The K of `K<<<…>>>(…)`.
Tokens kernel_tokens(Tokens launch);

void check_fragments(const Draft& draft);

// For Template::oracle_needs_source.
bool fragments_need_source(const Draft& draft);

}  // namespace tuner
