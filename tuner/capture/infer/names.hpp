#pragma once

#include <algorithm>
#include <cctype>
#include <set>
#include <string>

#include "tuner/capture/source/members.hpp"
#include "tuner/import/template_text.hpp"
#include "tuner/language/syntax/cpp_names.hpp"
#include "tuner/language/syntax/token.hpp"
#include "tuner/support/text.hpp"

namespace tuner::capture {

// Hands out names that neither the template nor a macro of the source has yet.
class FreeNames {
 public:
  explicit FreeNames(std::set<std::string> taken) : taken_(std::move(taken)) {}

  [[nodiscard]] bool has(const std::string& name) const { return taken_.contains(name); }
  void reserve(const std::string& name) { taken_.insert(name); }
  void give_back(const std::string& name) { taken_.erase(name); }

  std::string take(std::string wanted, const std::set<std::string>& also_taken = {}) {
    if (lowercase(wanted).starts_with("tuner_") || wanted == "weight") wanted += "_arg";
    if (lowercase(wanted).starts_with("tuner_")) wanted.insert(0, "the_");
    while (is_template_word(wanted) || is_keyword(wanted) || builtin_type(wanted) ||
           also_taken.contains(wanted) || !taken_.insert(wanted).second)
      wanted += '_';
    return wanted;
  }

  // "q" for params.q, but "input" for input.data_ and "input_sizes_0" for input.sizes_[0].
  std::string take(const Holder& holder, const Member& member) {
    std::string path = member.path;
    std::ranges::replace_if(path, [](char each) { return !is_word_character(each); }, '_');
    std::vector<std::string> words;
    for (const std::string_view word : split(path, '_')) words.emplace_back(word);
    const std::string own = join(words, "_");
    if (own.empty() || own == "data" || own == "ptr") return take(holder.name);
    const bool is_clear = !member.path.ends_with(']') && !taken_.contains(own) &&
                          std::isdigit(static_cast<unsigned char>(own[0])) == 0;
    return take(is_clear ? own : holder.name + "_" + own);
  }

 private:
  std::set<std::string> taken_;
};

}  // namespace tuner::capture
