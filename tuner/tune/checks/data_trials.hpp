#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "tuner/tune/checks/trials.hpp"

namespace tuner {

// Checks candidates on the other inputs that the template allows: other data where there is no
// INIT, other numbers for its values, and its buffers in place.
class DataTrials {
 public:
  explicit DataTrials(Trials& trials);

  // Returns why there can be no verdict, if every variant is clearly wrong on some of them.
  std::optional<std::string> run(Candidates candidates);

 private:
  // Inputs, and what it means if no variant passes on them.
  struct Case {
    std::string name;
    Trial trial;
    std::string remedy;      // The lines that would rule them out.
    bool is_binding = true;  // Else they only tell variants apart.
  };
  struct Set;

  void choose_sizes();
  bool passes_as_usual(const Problem& problem);
  void try_reals();
  void try_integers();
  void try_values();
  void try_in_place();
  void try_null_buffers();
  [[nodiscard]] Case case_of(const Set& set, std::span<const std::size_t> buffers,
                             const Problem& problem) const;
  // Returns the oracle's report if some variant passed.
  std::optional<OracleReport> attempt(const Case& next);
  void fail_for_all(const Case& next, Candidates candidates, bool all_finite);

  Trials& trials_;
  Job job_;
  std::vector<std::size_t> real_buffers_;
  std::vector<std::size_t> integer_buffers_;
  std::set<std::string> unusable_;  // The cases that the oracle does not survive.
  bool all_crashed_ = false;

  // Of one run().
  Candidates candidates_;
  Problem small_;  // The tuned problem, or a part of it that is quick to check.
  std::optional<Problem> odd_;
  Draw background_ = Draw::usual;  // Of the other buffers, while one is varied.
  Scales scales_;
  std::optional<std::string> refusal_;
};

}  // namespace tuner
