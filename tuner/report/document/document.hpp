#pragma once

#include "tuner/report/document/result_text.hpp"

namespace tuner::report {

// One result as people and as programs read it. The commands, the report, libtuner and Python all
// show this.
struct Document {
  std::string text;
  Json json;
};

inline Document document_of(const Template& kt, const TuningResult& result) {
  return {run_text(kt, result, false), result_json(kt, result)};
}

inline Document document_of(const Template& kt, const DeviceInfo& device, const Answer& answer) {
  return {query_text(kt, device, answer), answer_json(kt, device, answer)};
}

}  // namespace tuner::report
