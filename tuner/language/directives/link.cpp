#include <algorithm>
#include <set>

#include "tuner/language/directives/draft.hpp"
#include "tuner/language/syntax/wording.hpp"

namespace tuner {
namespace {

// Notes all that one line reaches.
class LineLinker {
 public:
  LineLinker(const Template& kt, Launch& line) : kt_(kt), line_(line) {}

  void link() {
    for (const Argument& argument : line_.arguments) {
      if (const auto* buffer = std::get_if<Argument::OfBuffer>(&argument.source)) (*this)(*buffer);
      if (const auto* value = std::get_if<Argument::OfValue>(&argument.source)) (*this)(*value);
    }
    for (const std::size_t swap : line_.swaps)
      line_.buffers.insert(line_.buffers.end(), {kt_.swaps[swap].kept, kt_.swaps[swap].spare});
    for (const Buffer& buffer : kt_.buffers) {
      if (buffer.built_from) (*this)(Argument::OfValue{*buffer.built_from});
    }
  }

  void operator()(const Expression& expression) {
    line_.indirect_expressions.push_back(expression);
  }

  void operator()(const RealFormula& formula) {
    for (const auto& term : formula.terms) {
      if (const auto* expression = std::get_if<Expression>(&term)) (*this)(*expression);
    }
  }

  void operator()(const Argument::OfBuffer& buffer) {
    line_.buffers.push_back(buffer.index);
    if (buffer.offset) (*this)(*buffer.offset);
  }

  void operator()(Argument::OfValue source) {
    if (!seen_.insert(source.index).second) return;
    const Value& value = kt_.values[source.index];
    for (const Value::Part& part : value.parts) std::visit(*this, part.source);
    if (!value.descriptor) return;
    const ArrayDescriptor& made = *value.descriptor;
    (*this)(made.source);
    for (const auto* list :
         {&made.dims, &made.strides, &made.box, &made.swizzle, &made.promotion}) {
      for (const Expression& each : *list) (*this)(each);
    }
  }

 private:
  const Template& kt_;
  Launch& line_;
  std::set<std::size_t> seen_;
};

bool is_expected_from_file(const Buffer& buffer) {
  return std::holds_alternative<FileData>(buffer.expected);
}

// Each swap rewrites such a constant, on the caller's stream.
void check_streams(const Template& kt) {
  const auto is_built = [](const Buffer& buffer) { return buffer.built_from.has_value(); };
  if (kt.swaps.empty() || std::ranges::none_of(kt.buffers, is_built)) return;
  for (const std::vector<Launch>* lines : {&kt.launches, &kt.references}) {
    for (const Launch& line : *lines) {
      if (line.stream.digest() == constant_expression(0, line.position).digest()) continue;
      throw InputError(
          line.stream.position(),
          "numbered streams cannot be used with both `swap` and a `constant` that holds addresses",
          "pass the struct as a `value`");
    }
  }
}

void check_counted(const Template& kt, const Buffer& buffer) {
  const Buffer& count = kt.buffers[*buffer.count_buffer];
  if (count.is_compared() && !count.count_buffer && !count.is_optional) return;
  throw InputError(count.position,
                   quote(count.name) + " cannot give the count of " + quote(buffer.name),
                   "a count is an output with a right value of its own, and is not optional");
}

void check_swapped(const Template& kt, std::size_t index) {
  const Buffer& buffer = kt.buffers[index];
  if (!buffer.is_optional && std::ranges::count(kt.in_place, index, &InPlace::output) == 0) return;
  throw InputError(buffer.position,
                   quote(buffer.name) + " is swapped, so it cannot be `optional` or `inplace`",
                   "remove that line");
}

}  // namespace

void link_directives(Template& kt) {
  for (std::vector<Launch>* lines : {&kt.launches, &kt.references, &kt.baseline}) {
    for (Launch& line : *lines) LineLinker(kt, line).link();
  }
  for (const Buffer& buffer : kt.buffers) {
    if (buffer.count_buffer) check_counted(kt, buffer);
    if (buffer.is_optional && std::ranges::any_of(kt.buffers, is_expected_from_file)) {
      throw InputError(
          buffer.position,
          quote(buffer.name) + " is optional, but a file cannot say what is right without it",
          "give the right values as C++, or with a `reference`");
    }
  }
  check_streams(kt);
  for (const launch::Swap& swap : kt.swaps) check_swapped(kt, swap.kept);
}

}  // namespace tuner
