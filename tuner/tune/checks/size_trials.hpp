#pragma once

#include <string>

#include "tuner/results/size_range.hpp"
#include "tuner/tune/checks/size_axes.hpp"
#include "tuner/tune/checks/trials.hpp"

namespace tuner {

// Checks candidates at other sizes, up to the tuned one and at those of the `verify` lines.
class SizeTrials {
 public:
  explicit SizeTrials(Trials& trials) : trials_(trials), job_(trials.job()) {}

  void verify(Candidates candidates);
  // If no variant passes them all, the candidates are left standing, for the tuned size only.
  void try_odd_sizes(Candidates candidates);
  // At problems that may be far larger than the tuned one.
  void try_at(std::span<const Problem> problems, Candidate& candidate);
  // At sizes within the first candidate's range where other variants have failed.
  void try_where_others_failed(Candidates candidates);
  // Says why, if it is for the tuned size only.
  void explain_limit(Candidate& candidate);

 private:
  void run_odd_sizes(Candidates candidates);
  void limit_if_unlike_the_rest(Candidate& candidate, const Problem& unchecked) const;
  // The `require` line that would keep it from the sizes at which it fails, or nothing.
  std::string missing_requirement(const Candidate& candidate);

  Trials& trials_;
  Job job_;
  std::size_t hints_ = 0;
};

// A trial on the usual data at a size that the template did not ask for.
Trial size_trial(const Job& job, const Problem& problem);

// The axes of those candidates, and of the default too if it is the reference.
SizeAxes axes_of(const Job& job, Candidates candidates);

SizeRange range_of(const Job& job, const Candidate& candidate);

}  // namespace tuner
