#include "tuner/workers/compile/compile_protocol.hpp"

#include "tuner/support/wire.hpp"

namespace tuner {

TUNER_WIRE_FIELDS(SourceFile, name, text)
TUNER_WIRE_FIELDS(Program, source, headers, options, kernels, variables, types, wants_ptx,
                  is_host_library, needs_no_runtime_api, preamble_bytes)
TUNER_WIRE_FIELDS(CompiledKernel, symbol, identity, registers, spill_bytes, shared_bytes, barriers,
                  max_threads)
TUNER_WIRE_FIELDS(Binary, ok, log, image, ptx, kernels, variables, types)
TUNER_WIRE_FIELDS(CompileRequest, program, limit_s)
TUNER_WIRE_FIELDS(CompileReply, binary, seconds, timed_out, unavailable, hint)

std::string encode(const CompileRequest& request) { return to_wire(request); }
std::string encode(const CompileReply& reply) { return to_wire(reply); }

CompileRequest decode_compile_request(std::string bytes) {
  return from_wire<CompileRequest>(std::move(bytes));
}

CompileReply decode_compile_reply(std::string bytes) {
  return from_wire<CompileReply>(std::move(bytes));
}

}  // namespace tuner
