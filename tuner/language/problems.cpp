#include "tuner/language/problems.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "tuner/language/arrays/data_set.hpp"
#include "tuner/language/expression/expression_tree.hpp"
#include "tuner/language/limits.hpp"
#include "tuner/language/overrides.hpp"

namespace tuner {
namespace {

// For each size, the expression that gives it, or null.
using Recipe = std::vector<const Expression*>;

std::int64_t evaluate_size(const Template& kt, std::size_t size, const Expression& expression,
                           Scope scope, const Problem& problem) {
  scope.problem = &problem;
  const std::int64_t value = expression.evaluate(scope);
  if (value < 0) {
    throw InputError(expression.position(),
                     fmt::format("size '{}' is negative: {}", kt.sizes[size], value),
                     "sizes are 0 or more; pass other numbers with `value`");
  }
  return value;
}

void check_count(const Template& kt, std::size_t count) {
  if (count <= limits::problems) return;
  throw InputError(
      {kt.path},
      fmt::format("the sizes and `fixed` values make more problems than the limit of {}",
                  limits::problems),
      "lines multiply; list fewer values, or pair them: (a, b) = (1, 2), (3, 4)");
}

// One for each way to take a row from each line. The last line varies fastest.
std::vector<Recipe> recipes(const Template& kt, const std::vector<SizeLine>& lines) {
  std::vector<Recipe> all = {Recipe(kt.sizes.size())};
  for (const SizeLine& line : lines) {
    check_count(kt, all.size() * line.rows.size());
    std::vector<Recipe> longer;
    for (const Recipe& start : all) {
      for (const std::vector<Expression>& row : line.rows) {
        Recipe& recipe = longer.emplace_back(start);
        for (std::size_t column = 0; column < row.size(); ++column) {
          recipe[line.sizes[column]] = &row[column];
        }
      }
    }
    all = std::move(longer);
  }
  return all;
}

std::vector<std::vector<Literal>> combinations(const Template& kt,
                                               const std::vector<std::vector<Literal>>& lists) {
  std::vector<std::vector<Literal>> all(1);
  for (const std::vector<Literal>& values : lists) {
    check_count(kt, all.size() * values.size());
    std::vector<std::vector<Literal>> longer;
    for (const std::vector<Literal>& start : all) {
      for (const Literal& value : values) longer.emplace_back(start).push_back(value);
    }
    all = std::move(longer);
  }
  return all;
}

bool gives(const Expression& expression, const Scope& scope, std::int64_t value) {
  try {
    return expression.evaluate(scope) == value;
  } catch (const InputError&) {
    return false;  // The problem came from another row, or from --size.
  }
}

// The expressions that gave `scope.problem` its sizes, from the row of each line that fits best.
Recipe derivations(const Template& kt, const Scope& scope) {
  Recipe recipe(kt.sizes.size());
  for (const SizeLine& line : kt.size_lines) {
    std::vector<std::size_t> best;
    for (const std::vector<Expression>& row : line.rows) {
      std::vector<std::size_t> matches;
      for (std::size_t column = 0; column < row.size(); ++column) {
        if (gives(row[column], scope, scope.problem->sizes.at(line.sizes[column]))) {
          matches.push_back(column);
        }
      }
      if (matches.size() <= best.size()) continue;
      for (const std::size_t size : line.sizes) recipe[size] = nullptr;
      for (const std::size_t column : matches) recipe[line.sizes[column]] = &row[column];
      best = std::move(matches);
    }
  }
  return recipe;
}

// Works the sizes out in order: by `changes`, else by `derived`, else as they are in `problem`.
Problem follow(const Template& kt, const Scope& scope, Problem problem, const Recipe& changes,
               const Recipe& derived) {
  for (std::size_t size = 0; size < kt.sizes.size(); ++size) {
    const Expression* expression = changes[size] != nullptr ? changes[size] : derived[size];
    if (expression != nullptr) {
      problem.sizes[size] = evaluate_size(kt, size, *expression, scope, problem);
    }
  }
  return problem;
}

void append(std::string& text, std::string_view name, std::string_view value) {
  text += fmt::format("{}{}={}", text.empty() ? "" : " ", name, value);
}

}  // namespace

std::vector<std::vector<Literal>> fixed_combinations(const Template& kt,
                                                     const Overrides& overrides) {
  return combinations(kt, fixed_values(kt, overrides.fixed));
}

Problem with_expressions(const Template& kt, const Scope& scope, const Recipe& expressions) {
  return follow(kt, scope, *scope.problem, expressions, expressions);
}

std::vector<Problem> list_problems(const Template& kt, const Overrides& overrides,
                                   const Scope& scope) {
  const std::vector<SizeLine> lines = size_lines(kt, overrides);
  const std::vector<Recipe> all = recipes(kt, lines);
  const auto all_fixed = fixed_combinations(kt, overrides);
  const DataSets sets = data_sets(kt, overrides.data);
  check_count(kt, all.size() * all_fixed.size() * sets.size());
  std::vector<Problem> problems;
  for (const std::vector<Literal>& fixed : all_fixed) {
    for (const auto& data : sets) {
      const Problem blank{std::vector<std::int64_t>(kt.sizes.size()), fixed, data};
      std::set<std::vector<std::int64_t>> seen;
      for (const Recipe& recipe : all) {
        Problem problem = follow(kt, scope, blank, recipe, recipe);
        if (seen.insert(problem.sizes).second) problems.push_back(std::move(problem));
      }
    }
  }
  return problems;
}

std::vector<Problem> verify_problems(const Template& kt, const Scope& scope) {
  const Recipe derived = derivations(kt, scope);
  std::vector<Problem> problems;
  std::set<std::vector<std::int64_t>> seen = {scope.problem->sizes};
  for (const Recipe& recipe : recipes(kt, kt.verify_lines)) {
    Problem problem = follow(kt, scope, *scope.problem, recipe, derived);
    if (seen.insert(problem.sizes).second) problems.push_back(std::move(problem));
  }
  return problems;
}

Problem with_sizes(const Template& kt, const Scope& scope,
                   const std::map<std::size_t, std::int64_t>& changes) {
  std::vector<Expression> values(kt.sizes.size());
  Recipe recipe(kt.sizes.size());
  for (const auto& [size, value] : changes) {
    values.at(size) = constant_expression(value, {kt.path});
    recipe[size] = &values[size];
  }
  return follow(kt, scope, *scope.problem, recipe, derivations(kt, scope));
}

Problem with_data(const Template& kt, const Scope& scope, std::shared_ptr<const DataSet> data) {
  Problem problem = *scope.problem;
  problem.data = std::move(data);
  return follow(kt, scope, std::move(problem), Recipe(kt.sizes.size()), derivations(kt, scope));
}

bool has_sizes_from_files(const Template& kt) {
  for (const SizeLine& line : kt.size_lines) {
    for (const std::vector<Expression>& row : line.rows) {
      if (std::ranges::any_of(row, &Uses::files, &Expression::uses)) return true;
    }
  }
  return false;
}

std::vector<std::size_t> independent_sizes(const Template& kt) {
  std::vector<std::size_t> sizes;
  for (const SizeLine& line : kt.size_lines) {
    for (std::size_t column = 0; column < line.sizes.size(); ++column) {
      const auto is_free = [&](const auto& row) {
        return row[column].uses().sizes.empty() && !row[column].uses().files;
      };
      if (std::ranges::all_of(line.rows, is_free)) sizes.push_back(line.sizes[column]);
    }
  }
  return sizes;
}

const Expression* unmet_requirement(const Template& kt, const Scope& scope) {
  for (const Expression& requirement : kt.requirements) {
    if (requirement.evaluate(scope) == 0) return &requirement;
  }
  return nullptr;
}

std::string describe(const Template& kt, const Configuration& configuration) {
  std::string text;
  for (std::size_t index = 0; index < kt.params.size(); ++index) {
    append(text, kt.params[index].name, configuration.at(index).text);
  }
  return text;
}

std::string describe(const Template& kt, const Problem& problem) {
  std::string text;
  for (std::size_t index = 0; index < kt.sizes.size(); ++index) {
    append(text, kt.sizes[index], std::to_string(problem.sizes.at(index)));
  }
  for (std::size_t index = 0; index < kt.fixed.size(); ++index) {
    append(text, kt.fixed[index].name, problem.fixed.at(index).text);
  }
  if (problem.data && !problem.data->name().empty()) append(text, "data", problem.data->name());
  return text;
}

}  // namespace tuner
