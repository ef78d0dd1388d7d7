#pragma once

#include <string>

#include "tuner/session/size_axes.hpp"
#include "tuner/session/size_range.hpp"
#include "tuner/session/trials.hpp"

namespace tuner {

// Checks entrants at other sizes, up to the tuned one and at those of the `verify` lines.
class SizeTrials {
 public:
  explicit SizeTrials(Trials& trials) : trials_(trials), job_(trials.job()) {}

  void verify(Entrants entrants);
  // If no variant passes them all, the entrants are left standing, for the tuned size only.
  void try_odd_sizes(Entrants entrants);
  // Says why, if it is for the tuned size only.
  void explain_limit(Entrant& entrant);

 private:
  void run_odd_sizes(Entrants entrants);
  // The `require` line that would keep it from the sizes at which it fails, or nothing.
  std::string missing_requirement(const Entrant& entrant);

  Trials& trials_;
  Job job_;
  std::size_t hints_ = 0;
};

// A trial on the usual data at a size that the template did not ask for.
Trial size_trial(const Job& job, const Problem& problem);

// The axes of those entrants, and of the default too if it is the reference.
SizeAxes axes_of(const Job& job, Entrants entrants);

SizeRange range_of(const Job& job, const Entrant& entrant);

}  // namespace tuner
