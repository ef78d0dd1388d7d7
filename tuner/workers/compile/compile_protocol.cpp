#include "tuner/workers/compile/compile_protocol.hpp"

#include "tuner/support/wire.hpp"

namespace tuner {

TUNER_WIRE_FIELDS(SourceFile, name, text)
TUNER_WIRE_FIELDS(Program, source, headers, options, kernels, variables, types, wants_ptx,
                  holds_users_source, has_host_code, is_host_library, needs_no_runtime_api,
                  preamble_bytes)
TUNER_WIRE_FIELDS(CompiledKernel, symbol, identity, registers, spill_bytes, shared_bytes, barriers,
                  max_threads, cluster, is_from_nvcc)
TUNER_WIRE_FIELDS(Binary, ok, log, image, ptx, kernels, variables, types)
TUNER_WIRE_FIELDS(ProbedType, name, bytes, pointee_bytes, is_enum)
TUNER_WIRE_FIELDS(Interface::Kernel, compiled, parameters)
TUNER_WIRE_FIELDS(Interface::Symbol, name, type)
TUNER_WIRE_FIELDS(Interface, kernels, symbols, buffers, values, sized_types)
TUNER_WIRE_FIELDS(CompileRequest, program, limit_s)
TUNER_WIRE_FIELDS(CompileReply, binary, seconds, timed_out, unavailable, hint)

std::string encode(const CompileRequest& request) { return to_wire(request); }
std::string encode(const CompileReply& reply) { return to_wire(reply); }
std::string encode(const Interface& interface) { return to_wire(interface); }

Interface decode_interface(std::string bytes) { return from_wire<Interface>(std::move(bytes)); }

CompileRequest decode_compile_request(std::string bytes) {
  return from_wire<CompileRequest>(std::move(bytes));
}

CompileReply decode_compile_reply(std::string bytes) {
  return from_wire<CompileReply>(std::move(bytes));
}

}  // namespace tuner
