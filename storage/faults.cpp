#include "storage/faults.hpp"

#include <nlohmann/json.hpp>
#include <tuple>

#include "storage/dump_fields.hpp"

namespace tuner::storage {
namespace {

using Members = nlohmann::json;

Members members_of(const std::string& text) {
  const auto shallow = [](int depth, Members::parse_event_t, Members&) {
    return depth < deepest_nesting;
  };
  Members members = Members::parse(text, shallow, false);
  return members.is_object() ? members : Members::object();
}

// A caller's arrays, and the defaults that the right values depend on.
Members data_of(const Task& task) {
  Members method = members_of(task.method);
  method.erase("l2");
  method.erase("objective");
  return method;
}

}  // namespace

int checks_in(const std::string& details) {
  const Members checks = members_of(details)[checks_key];
  return checks.is_number_integer() ? checks.get<int>() : 1;
}

bool is_fault(const Measurement& measurement) {
  const std::string& status = measurement.status;
  // With a limit, it is the reference that ran out of time.
  return !measurement.limit_s && (status == "wrong" || status == "unwritten" ||
                                  status == "out-of-bounds" || status == "crashed");
}

bool outlasts(const Measurement& fault, const Measurement& other) {
  if (!is_fault(fault) || checks_in(fault.details) < checks_in(other.details)) return false;
  Members own = members_of(fault.details);
  Members others = members_of(other.details);
  if (!own.contains(other_size_key)) return !is_fault(other) || others.contains(other_size_key);
  // Other `require` lines may rule out the size at which it failed.
  return !is_fault(other) && own[requires_key] == others[requires_key];
}

bool check_alike(const Task& one, const Task& other) {
  const auto subject = [](const Task& task) {
    return std::tie(task.template_name, task.source_key, task.device_key, task.problem);
  };
  return subject(one) == subject(other) &&
         (one.method == other.method || data_of(one) == data_of(other));
}

}  // namespace tuner::storage
