#include "tuner/tune/peak.hpp"

#include "tuner/results/records.hpp"
#include "tuner/results/stored_device.hpp"
#include "tuner/tune/device_session.hpp"
#include "tuner/workers/device/checks_program.hpp"
#include "tuner/workers/device/tensor_benchmarks.hpp"

namespace tuner {

namespace {

request::MeasureCeilings request_for(DeviceSession& session) {
  if (session.capabilities().has_meters)
    return {
        .tensor_image =
            session.pool().compile(tensor_benchmarks_program(session.device().arch)).binary.image};
  const Binary binary = session.pool().compile(microbenchmarks_program()).binary;
  if (!binary.ok)
    throw Unavailable("cannot compile with " + session.toolchain() + ":\n" + binary.log);
  request::MeasureCeilings request{binary.image};
  for (const CompiledKernel& kernel : binary.kernels) request.symbols.push_back(kernel.symbol);
  return request;
}

}  // namespace

Peak find_peak(storage::Cache& cache, const TuneOptions& options, const Observer& observer) {
  const Template none;
  TuneOptions harmless = options;
  harmless.own_gpu = true;  // Only our own kernels run, so MPS is no obstacle.
  CompileCache compile_cache(none, harmless, observer);
  DeviceSession session(compile_cache, device_group_of(options), false);
  storage::Device record = record_in(cache, session.device());
  for (const storage::Device& stored : cache.devices()) {
    const auto held = stored.key == record.key ? ceilings_from(stored) : std::nullopt;
    if (held && !options.force && held->toolchain == session.toolchain() && held->warning.empty() &&
        held->gflop_per_s.size() == precisions.size())
      return {session.device(), *held, true};
  }
  session.start_device();
  session.await_device();
  Reply reply = session.client().call(request_for(session));
  if (!reply.ceilings)
    throw Unavailable("cannot measure " + session.device().name + ": " + reply.outcome.message);
  Ceilings& ceilings = *reply.ceilings;
  ceilings.toolchain = session.toolchain();
  if (Monitor* monitor = session.monitor()) {
    monitor->read_now();
    if (monitor->disturbances() != 0)
      ceilings.warning = monitor->last_disturbance() + ", so these figures may be too low";
  }
  record.ceilings = ceilings_json(ceilings);
  cache.put(record);
  return {session.device(), ceilings};
}

}  // namespace tuner
