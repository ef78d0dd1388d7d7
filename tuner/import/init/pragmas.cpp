#include "tuner/import/init/pragmas.hpp"

namespace tuner::init {
namespace {

// False if it is of no known form.
bool read_action(std::string_view action, std::vector<Tokens> arguments, Pragmas& pragmas) {
  if (arguments.empty() || std::ranges::any_of(arguments, &Tokens::empty)) return false;
  if (action == "tune" || action == "set") {
    const Tokens first = arguments.front();
    if (first.size() < 3 || !first[0].is_identifier() || !first[1].is("=")) return false;
    arguments.front() = first.subspan(2);
    pragmas.params.push_back({std::string(first[0].text), std::move(arguments), action == "tune"});
    return true;
  }
  if (action == "buffers" || action == "buffer") {
    return std::ranges::all_of(arguments, [&](Tokens each) {
      if (!token_at(each, 1).is("[")) return false;
      pragmas.lengths[std::string(each[0].text)] = inside_brackets(each, 1);
      return true;
    });
  }
  if (action == "restriction") {
    pragmas.restrictions.insert(pragmas.restrictions.end(), arguments.begin(), arguments.end());
    return true;
  }
  const std::map<std::string_view, std::vector<Tokens>*> extents = {
      {"block_size", &pragmas.block_size},
      {"grid_size", &pragmas.grid_size},
      {"problem_size", &pragmas.problem_size},
      {"grid_divisor", &pragmas.grid_divisor}};
  const auto found = extents.find(action);
  if (found == extents.end() || arguments.size() > 3) return action == "tuning_key";
  *found->second = std::move(arguments);
  return true;
}

}  // namespace

bool Pragmas::makes_size_of(std::string_view parameter) const {
  const auto names_it = [&](Tokens tokens) { return has_token(tokens, parameter); };
  return std::ranges::any_of(problem_size, names_it) || std::ranges::any_of(grid_size, names_it) ||
         std::ranges::any_of(restrictions, names_it) ||
         std::ranges::any_of(lengths, [&](const auto& each) { return names_it(each.second); });
}

Pragmas read_pragmas(const KernelDefinition& kernel) {
  Pragmas pragmas;
  for (Tokens rest : kernel.pragmas) {
    // A line may hold several actions.
    while (!rest.empty()) {
      const bool is_call = token_at(rest, 1).is("(") && find_closing(rest, 1) < rest.size();
      const Tokens action = is_call ? rest.first(find_closing(rest, 1) + 1) : rest;
      if (!is_call ||
          !read_action(action[0].text, split_at_commas(inside_brackets(action, 1), false), pragmas))
        pragmas.unread.push_back(as_written(action));
      rest = rest.subspan(action.size());
    }
  }
  return pragmas;
}

}  // namespace tuner::init
