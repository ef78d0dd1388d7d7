#include "tuner/session/peak.hpp"

#include "tuner/measure/checks_program.hpp"
#include "tuner/session/lab.hpp"
#include "tuner/session/records.hpp"

namespace tuner {

namespace {

request::MeasureCeilings request_for(Lab& lab) {
  if (!lab.device().is_cpu()) return {};
  const Binary binary = lab.pool().compile(yardsticks_program()).binary;
  if (!binary.ok) throw Unavailable("cannot compile with " + lab.toolchain() + ":\n" + binary.log);
  request::MeasureCeilings request{binary.image};
  for (const CompiledKernel& kernel : binary.kernels) request.symbols.push_back(kernel.symbol);
  return request;
}

}  // namespace

Peak find_peak(storage::Cache& cache, const TuneOptions& options, const Observer& observer) {
  const Template none;
  TuneOptions harmless = options;
  harmless.own_gpu = true;  // Only our own kernels run, so MPS is no obstacle.
  Workshop workshop(none, harmless, observer);
  Lab lab(workshop, team_of(options), false);
  storage::Device record = to_record(lab.device());
  for (const storage::Device& stored : cache.devices()) {
    const auto held = stored.key == record.key ? ceilings_from(stored) : std::nullopt;
    if (held && !options.force && held->toolchain == lab.toolchain() && held->warning.empty())
      return {lab.device(), *held, true};
  }
  lab.start_device();
  lab.await_device();
  Reply reply = lab.client().call(request_for(lab));
  if (!reply.ceilings)
    throw Unavailable("cannot measure " + lab.device().name + ": " + reply.outcome.message);
  Ceilings& ceilings = *reply.ceilings;
  ceilings.toolchain = lab.toolchain();
  if (Monitor* monitor = lab.monitor()) {
    monitor->read_now();
    if (monitor->disturbances() != 0)
      ceilings.warning = monitor->last_disturbance() + ", so these figures may be too low";
  }
  record.ceilings = ceilings_json(ceilings);
  cache.put(record);
  return {lab.device(), ceilings};
}

}  // namespace tuner
