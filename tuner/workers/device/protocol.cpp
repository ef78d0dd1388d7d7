#include "tuner/workers/device/protocol.hpp"

#include "tuner/support/wire.hpp"

namespace tuner {

TUNER_WIRE_FIELDS(DeviceInfo, name, kind, uuid, driver, arch, sm_count, memory_bytes, l2_bytes,
                  clock_khz, memory_clock_khz, memory_bus_bits, shared_bytes_per_block,
                  shared_bytes_per_sm, reserved_shared_bytes, registers_per_sm, registers_per_block,
                  threads_per_sm, threads_per_block, max_block, max_grid, under_mps)
TUNER_WIRE_FIELDS(Plan::Symbol, buffer, name)

template <class Archive>
void serialize(Archive& archive, Plan& plan) {
  archive(plan.slots, plan.launches, plan.bytes, plan.is_plain, plan.schedule, plan.values,
          plan.is_host);
}

namespace launch {

TUNER_WIRE_FIELDS(Schedule, code, requirements, steps, kernels, arguments, buffers, buffer_texts,
                  disjoint_pairs, members, swaps, built_bytes, most_workspace)

template <class Type, class... Types>
concept OneOf = (std::same_as<Type, Types> || ...);

// These are plain data, and both ends are the same program.
template <class Archive, OneOf<Int, Launch, Instruction, Operand, Step, Argument, BufferUse,
                               DisjointPair, Member, Swap>
                             Plain>
void serialize(Archive& archive, Plain& plain) {
  archive(cereal::binary_data(&plain, sizeof(plain)));
}

}  // namespace launch

TUNER_WIRE_FIELDS(Tolerance, ulps, relative, absolute)
TUNER_WIRE_FIELDS(Field, offset, scalar, run)
TUNER_WIRE_FIELDS(Generator, kind, data, ranges)
TUNER_WIRE_FIELDS(BufferSpec, name, role, length, element_bytes, fields, initial, expected,
                  tolerance, is_absent, is_unordered, count_buffer, compared, predicate)
TUNER_WIRE_FIELDS(Runnable, slot, image, plan, owner)
TUNER_WIRE_FIELDS(Outcome, status, message, blames_machine, exceeded_limit_s)
TUNER_WIRE_FIELDS(Work, read_bytes, write_bytes, flops, precision)
TUNER_WIRE_FIELDS(ReferenceTimes, launch_us, grid_us, memory_us, narrow_us, gb_per_s, gflop_per_s)
TUNER_WIRE_FIELDS(Ceilings, read_gb_per_s, write_gb_per_s, copy_gb_per_s, l2_gb_per_s, gflop_per_s,
                  launch_us, block_ns, toolchain, warning)
TUNER_WIRE_FIELDS(Energy, joules, watts, noise)
TUNER_WIRE_FIELDS(Counters::Accesses, requests, sectors, bytes)
TUNER_WIRE_FIELDS(Counters::Unit, name, load)
TUNER_WIRE_FIELDS(Counters, dram_read_bytes, dram_write_bytes, loads, stores, local_bytes,
                  instructions, units)
TUNER_WIRE_FIELDS(Judging, leniency, is_thorough, may_nudge, finds_blind_spots, inputs_are_tiny,
                  inputs_are_equal, usual_scales, timeout_s, memory_share, most_error)
TUNER_WIRE_FIELDS(Draws, reals, integers)
TUNER_WIRE_FIELDS(SharedAddress, output, input)
TUNER_WIRE_FIELDS(BlindSpot, buffer, kind, is_exact)
TUNER_WIRE_FIELDS(OracleReport, scales, blind_spots, all_finite, seconds)
TUNER_WIRE_FIELDS(OracleStep, kind, buffer)
TUNER_WIRE_FIELDS(ReferenceCall::Contents, buffer, is_result, offset, bytes)
TUNER_WIRE_FIELDS(ReferenceCall, sizes, fixed, values, contents, timed_copies)
TUNER_WIRE_FIELDS(ReferenceQuestion, call, path, bytes)
TUNER_WIRE_FIELDS(Reply, refusal, hint, outcome, fault, worker_ends, device, records, oracle, step,
                  time_us, at_power_limit, worst_ulps, worst_error, l2_method, seconds_checking,
                  seconds_timing, seconds_waiting, reference_times, ceilings, energy, counters,
                  question, waiting_notice)

namespace checks {
TUNER_WIRE_FIELDS(RandomRange, low, high, integer_low, integer_high, shape)
}

namespace request {
template <class Archive>
void serialize(Archive& /*archive*/, Open& /*request*/) {}
template <class Archive>
void serialize(Archive& /*archive*/, Release& /*request*/) {}
template <class Archive>
void serialize(Archive& /*archive*/, TimeReference& /*request*/) {}
TUNER_WIRE_FIELDS(Configure, checks_image, check_symbols, timeout_s, cold_l2)
TUNER_WIRE_FIELDS(Evaluate, image, symbol, numbers, buffer_count)
TUNER_WIRE_FIELDS(Prepare, slot, oracle_image, numbers, buffers, symbols, reference_run,
                  host_library, default_run, in_place, judging, reference_call)
TUNER_WIRE_FIELDS(Measure, runnable, best_us)
TUNER_WIRE_FIELDS(Check, runnable, least_rounds, most_rounds, seconds)
TUNER_WIRE_FIELDS(CheckOverread, runnable, alignment)
TUNER_WIRE_FIELDS(CheckRaces, runnable, plan)
TUNER_WIRE_FIELDS(Sample, runnable, expected_us)
TUNER_WIRE_FIELDS(Sustain, runnable, expected_us, seconds, watches_power)
TUNER_WIRE_FIELDS(SetTimingData, draws)
TUNER_WIRE_FIELDS(MeasureCeilings, image, symbols, tensor_image)
TUNER_WIRE_FIELDS(MeasureReferenceTimes, runnable, work, tensor_image)
TUNER_WIRE_FIELDS(MeasureEnergy, runnable, expected_us)
TUNER_WIRE_FIELDS(ReadCounters, runnable, expected_us)
}  // namespace request

std::string encode(const Request& request) { return to_wire(request); }
std::string encode(const Reply& reply) { return to_wire(reply); }
Request decode_request(std::string bytes) { return from_wire<Request>(std::move(bytes)); }
Reply decode_reply(std::string bytes) { return from_wire<Reply>(std::move(bytes)); }

}  // namespace tuner
