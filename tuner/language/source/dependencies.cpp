#include <numeric>
#include <set>
#include <unordered_map>

#include "tuner/language/directives/parts.hpp"
#include "tuner/language/expression/names.hpp"
#include "tuner/language/key.hpp"

namespace tuner {
namespace {

// Follows names through `let`s and the source's declarations, to the params behind them.
class Reach {
 public:
  explicit Reach(const Template& kt) : kt_(kt), names_(kt) {
    for (const Code::Declaration& declaration : kt.code.declarations) {
      for (const std::string& name : declaration.names) declarations_.emplace(name, &declaration);
      if (declaration.names.empty()) add_all(declaration.uses);
    }
  }

  void add(const Snippet& snippet) {
    const std::vector<std::string> words = identifiers_in(tokenize(snippet.text));
    add_all(words);
    for (const std::string& word : words) {
      const Name* name = names_.find(word);
      if (name != nullptr && name->kind == Name::Kind::let) add(kt_.lets[name->index].value);
    }
  }

  void add(const Expression& expression) {
    const Uses& uses = expression.uses();
    params_.insert(uses.params.begin(), uses.params.end());
    for (const std::size_t type : uses.sized_types) {
      add_all(identifiers_in(tokenize(kt_.sized_types[type].text)));
    }
  }

  void add(const Launch& launch) {
    for (const Expression* expression : expressions_of(launch)) add(*expression);
    for (const Argument& argument : launch.arguments) {
      const auto* macro = std::get_if<Argument::OfMacro>(&argument.source);
      if (macro != nullptr && !macro->fixed) params_.insert(macro->index);
    }
  }

  std::vector<std::size_t> params() {
    while (!pending_.empty()) {
      const std::string word = std::move(pending_.back());
      pending_.pop_back();
      follow(word);
    }
    return {params_.begin(), params_.end()};
  }

 private:
  void add_all(const std::vector<std::string>& words) {
    for (const std::string& word : words) {
      if (seen_.insert(word).second) pending_.push_back(word);
    }
  }

  void follow(const std::string& word) {
    for (std::size_t index = 0; word == "##" && index < kt_.params.size(); ++index) {
      if (kt_.params[index].reaches_code) params_.insert(index);
    }
    const Name* macro = names_.find_macro_or_flag(word);
    if (macro != nullptr && macro->kind == Name::Kind::param) params_.insert(macro->index);
    const auto [first, last] = declarations_.equal_range(word);
    for (auto entry = first; entry != last; ++entry) {
      if (followed_.insert(entry->second).second) add_all(entry->second->uses);
    }
  }

  const Template& kt_;
  Names names_;
  std::unordered_multimap<std::string_view, const Code::Declaration*> declarations_;
  std::set<const Code::Declaration*> followed_;
  std::set<std::string> seen_;
  std::vector<std::string> pending_;
  std::set<std::size_t> params_;
};

}  // namespace

std::vector<std::size_t> oracle_params(const Template& kt) {
  if (kt.lacks_right_values() || kt.reference_is_on_host()) {
    std::vector<std::size_t> all(kt.params.size());
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  if (!kt.oracle_needs_source) return {};
  Reach reach(kt);
  std::set<const Snippet*> unused_types;
  for (std::size_t index = 0; index < kt.buffers.size(); ++index) {
    const Buffer& buffer = kt.buffers[index];
    const auto takes_it = [&](const Launch& line) { return takes_buffer(line, index); };
    if (buffer.role != Buffer::Role::scratch || std::ranges::any_of(kt.references, takes_it)) {
      reach.add(buffer.length);
    } else {
      unused_types.insert(&buffer.type);
    }
  }
  for (const Snippet* snippet : oracle_snippets(kt)) {
    if (!unused_types.contains(snippet)) reach.add(*snippet);
  }
  for (const Launch& reference : kt.references) reach.add(reference);
  return reach.params();
}

std::vector<std::size_t> params_behind(const Template& kt, const Snippet& snippet) {
  Reach reach(kt);
  reach.add(snippet);
  return reach.params();
}

}  // namespace tuner
