#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "tuner/language/expression.hpp"
#include "tuner/language/literal.hpp"
#include "tuner/support/error.hpp"
#include "tuner/support/scalar.hpp"
#include "tuner/support/source_file.hpp"

namespace tuner {

// C++ from a directive, on one line and without comments, for a compiler to read.
struct Snippet {
  std::string text;
  Position position;
};

// A `size` or `verify` line: each row holds one expression for each of `sizes`.
struct SizeLine {
  struct Range {
    std::int64_t first = 0;
    std::int64_t last = 0;  // One of its values.
    std::int64_t step = 1;
  };

  std::vector<std::size_t> sizes;
  std::vector<std::vector<Expression>> rows;
  Position position;
  std::vector<Range> ranges;    // Only in a line of one size. Their ends are among `rows`.
  std::vector<double> weights;  // For each row, if they come from --shapes.
};

// A `param` or a `fixed`.
struct Macro {
  std::string name;
  std::vector<Literal> values;  // Distinct, in the order written.
  std::optional<std::size_t> default_index;
  // False for a param that reaches no source, header, option, type or template argument.
  bool reaches_code = true;
  // The first #if that does arithmetic on it, and so needs each of its values to be an integer.
  std::optional<Position> first_test;
  Position position;
};

struct Let {
  std::string name;
  Expression value;
};

// `random(lo, hi)` or `normal(mean, sd)`. A buffer with no INIT has no alternative of Init.
struct RandomInit {
  Snippet low;   // Or the mean.
  Snippet high;  // Or the standard deviation.
  bool is_normal = false;
};

// `file("x.npy")`, read when the template is.
struct FileData {
  std::string path;
  std::shared_ptr<const std::string> contents;
  Position position;
  bool is_in_data_set = false;  // It is then only a name: see file_of().
};

// A view of a caller's memory. See give_arrays().
struct GivenArray {
  std::optional<Scalar> scalar;  // Empty for structs.
  std::size_t item_bytes = 0;
  std::string_view bytes;
};

// C++ that gives element `index`.
struct Formula {
  std::string index;
  Snippet code;
};

using Init = std::variant<std::monostate, RandomInit, FileData, Formula>;

// An empty Tolerance::ulps with both terms 0 is `exact`.
struct Tolerance {
  std::optional<std::int64_t> ulps;
  double relative = 0;
  double absolute = 0;
};

struct Buffer {
  using Role = launch::Role;

  Role role = Role::in;
  std::string name;
  Snippet type;
  Expression length;
  Init init;  // Of a scratch buffer: nothing, or a Formula that does not use its index.
  std::variant<std::monostate, FileData, Formula> expected;
  std::optional<Tolerance> tolerance;
  Position position;
  // Arrays from a caller, which stand in for `init` and `expected` at the size being tuned.
  std::optional<GivenArray> given_init;
  std::optional<GivenArray> given_expected;

  bool is_optional = false;
  std::optional<std::size_t> built_from;  // The value that a constant holds, if it has addresses.

  // From `compare` and `accept`.
  bool is_unordered = false;
  std::optional<std::size_t> count_buffer;
  std::optional<Formula> predicate;

  // Whether it has right values, and not only a predicate.
  [[nodiscard]] bool is_compared() const {
    return is_output() &&
           (!predicate || is_unordered || !std::holds_alternative<std::monostate>(expected));
  }

  [[nodiscard]] bool is_output() const { return role == Role::out || role == Role::inout; }
};

struct Argument {
  struct OfBuffer {
    std::size_t index;
    std::optional<Expression> offset;  // In elements.
  };
  struct OfValue {
    std::size_t index;
  };
  // A param or a `fixed` alone, when not all of its values are integers.
  struct OfMacro {
    bool fixed;
    std::size_t index;
  };
  struct Null {};    // `nullptr` or `NULL`.
  struct Stream {};  // Only for a host function.

  // A Number is a floating literal, or an integer one that needs all 64 bits.
  std::variant<OfBuffer, OfValue, OfMacro, Null, Stream, Number, Expression> source;
  std::string text;
  Position position;
  bool is_as_bytes = false;  // Written `as_bytes(value)`, so its type is not the parameter's.
};

// A `tensormap` or a `texture` line. The first dimension is the innermost.
struct ArrayDescriptor {
  bool is_texture = false;
  Argument::OfBuffer source;
  std::vector<Expression> dims;
  std::vector<Expression> strides;  // In elements, from the second dimension on. Empty if dense.
  std::vector<Expression> box;
  std::vector<Expression> swizzle;  // These two hold one at most.
  std::vector<Expression> promotion;
  int address_mode = 1;  // A CUaddress_mode.
  bool is_filtered = false;
  bool is_normalized = false;
};

// Floating-point arithmetic on EXPRs, in postfix order.
struct RealFormula {
  struct Operation {
    launch::RealOp op;
    Scalar type;
  };

  std::vector<std::variant<double, Expression, Operation>> terms;
  Scalar type = Scalar::f64;
};

struct Value {
  // Who supplies it at a launch.
  enum class Origin { caller, either, launcher };

  // A piece of its code that is known only at a launch.
  struct Part {
    std::variant<Argument::OfBuffer, Argument::OfValue, Expression, RealFormula> source;
    std::optional<Scalar> cast;  // Of an EXPR, to an integer type; or the type of a formula.
    bool is_test = false;        // An EXPR that gives 0 or 1.
    std::string text_before;     // The code since the last part.
    Snippet code;
  };

  std::string name;
  Snippet type;
  Snippet code;
  Position position;
  bool is_only = false;             // Written `only(…)`, so it is not checked at other values.
  std::optional<GivenArray> given;  // One number, which goes with the given arrays.

  // The rest say how a launcher builds it.
  Origin origin = Origin::caller;
  std::vector<Part> parts;
  std::string text_after;
  std::optional<ArrayDescriptor> descriptor;
};

// `inplace y = x`: a caller may pass one address for both. By index in Template::buffers.
struct InPlace {
  std::size_t output = 0;
  std::size_t input = 0;
  Position position;
};

// A `launch`, a `reference` or a `baseline` line.
struct Launch {
  bool is_host = false;             // It calls a host function, and its extents are all 1.
  Snippet kernel;                   // As written, template arguments included.
  std::array<Expression, 3> grid;   // Omitted extents are 1.
  std::array<Expression, 3> block;  // Never uses resident_blocks.
  Expression shared_bytes;          // Likewise; 0 if omitted.
  Expression stream;                // 0 if omitted.
  std::vector<Argument> arguments;
  std::array<std::optional<Expression>, launch::attributes.size()> attributes;
  std::optional<Expression> condition;
  std::optional<Expression> count;  // Of `repeat`.
  std::vector<std::size_t> swaps;   // By index in Template::swaps.
  Position position;

  // What it takes through values, descriptors and constants, as well as directly.
  std::vector<std::size_t> buffers;
  std::vector<Expression> indirect_expressions;

  // "scale" of "ops::scale<float, 4>".
  [[nodiscard]] std::string_view base_name() const;
};

struct Flops {
  // Those after fp64 are of tensor cores.
  enum class Precision { fp16, fp32, fp64, tf32, tensor_fp16, bf16, fp8 };

  Expression count;
  std::optional<Precision> precision;
};

// The C++ of a template, as compilers get it.
struct Code {
  // The source is pieces[0], then the definition of macros[0], then pieces[1], and so on.
  // Each piece opens with a #line, and other directives have been blanked out.
  struct MacroLine {
    bool fixed;
    std::size_t index;
  };
  std::vector<std::string> pieces;
  std::vector<MacroLine> macros;
  // The user's headers, under the names that the rewritten #include lines use.
  std::vector<SourceFile> headers;

  // The headers that are not the user's, as `#include` would take them: "<cuda_fp16.h>".
  std::vector<std::string> system_includes;
  // Where the first such header is included below a param or a `fixed`, if any is.
  std::optional<Position> system_include_below_macro;
  // Every macro that the source and the user's headers define, include guards too.
  std::vector<std::string> defined_macros;
  // Whether it would mean the same after all of system_includes, and followed by an #undef of each
  // of defined_macros. Only then may those headers be precompiled.
  bool includes_hoistable = false;
  // Whether it would then also mean the same inside a namespace, with `extern "C"` taken as C++.
  // Only then may variants share a compile.
  bool relocatable = false;

  // Every identifier in the source and the user's headers, sorted.
  std::vector<std::string> identifiers;
  // Each `__global__` declaration, without its body, for listing candidates.
  struct Kernel {
    std::string name;
    Snippet declaration;
    std::vector<std::string> parameter_names;  // Empty strings where they have none.
    std::string scope;                         // What goes before `name`: "ops::", or nothing.
  };
  std::vector<Kernel> kernels;

  // Of the tokens of the source and the user's headers, and the places of params and `fixed`.
  std::string digest;
  // What each top-level name or macro is defined in terms of; errs towards too much.
  struct Declaration {
    std::vector<std::string> names;  // Empty if it could take effect without being named.
    std::vector<std::string> uses;   // "##" stands for any name at all.
  };
  std::vector<Declaration> declarations;
  bool has_device_variables = false;
  // The first sign of code that NVRTC would refuse, in words: "main()".
  std::optional<Snippet> host_code;

  // The blocks under `#ifdef TUNER_HOST` are in `pieces`, but count towards nothing else above.
  std::string host_digest;
  std::vector<std::string> host_includes;  // Those that can come before all other code.
};

struct GivenReference;

// A parsed .kt file. Names are resolved, and the rules that need no compiler hold.
struct Template {
  std::string name;
  std::string path;  // As it appears in messages.
  // The template, then each header read, exactly as found: parse_stored() rebuilds it from these.
  std::vector<SourceFile> files;

  std::vector<std::string> sizes;
  std::vector<SizeLine> size_lines;
  std::vector<SizeLine> verify_lines;
  std::vector<Macro> fixed;
  std::vector<Macro> params;
  std::vector<Let> lets;
  std::vector<Expression> requirements;
  std::vector<Buffer> buffers;
  std::vector<InPlace> in_place;
  std::vector<launch::Swap> swaps;
  std::vector<Value> values;
  std::vector<Launch> launches;
  std::vector<Launch> references;            // All kernels, or all host functions.
  std::vector<Launch> baseline;              // One at most.
  std::optional<Expression> most_workspace;  // In bytes.
  std::optional<double> most_error;
  std::optional<Expression> recorded;  // Holds at the sizes that the files are from.
  std::vector<Snippet> data_folders;   // As paths from the working folder.
  std::optional<Expression> bytes;
  std::optional<Flops> flops;
  std::vector<Snippet> options;           // One flag each, with `{P}` still in place.
  std::vector<std::string> link_options;  // -l and -L, for host functions.
  std::vector<std::string> archs;         // "sm_90a"; empty if any will do.
  // Operands of sizeof that are not built-in types, and not macros whose values all are.
  std::vector<Snippet> sized_types;
  Code code;

  // Whether types, INIT, `value`, `expect` or the reference need anything that the source declares
  // or includes. If not, the oracle is compiled without it.
  bool oracle_needs_source = true;
  // Of the buffers' given arrays; empty if there are none.
  std::string given_digest;
  // Whether given inputs are only a sample of the data, so that finalists run on others too.
  bool varies_given_inputs = false;
  // A caller's function, which stands in for `expect`, `reference` and `baseline`.
  std::shared_ptr<const GivenReference> given_reference;

  [[nodiscard]] const SourceFile* file_named(std::string_view file) const;
  // As the user wrote it. Empty if no file of the template has that line.
  [[nodiscard]] std::string line_at(const Position& place) const;

  // Whether some output has neither an `expect` nor a `reference` kernel, at some size.
  [[nodiscard]] bool lacks_right_values() const;
  [[nodiscard]] bool default_is_reference() const {
    return !given_reference && lacks_right_values();
  }
  [[nodiscard]] bool reference_is_on_host() const {
    return !references.empty() && references.front().is_host;
  }
  [[nodiscard]] bool has_host_calls() const { return reference_is_on_host() || !baseline.empty(); }
};

}  // namespace tuner
