#pragma once

// What the pool asks of one of its processes, and what that answers.

#include <string>

#include "tuner/backend/compiler.hpp"

namespace tuner {

struct CompileRequest {
  Program program;
  double limit_s = 0;
};

struct CompileReply {
  Binary binary;
  double seconds = 0;
  bool timed_out = false;   // The process is then of no more use.
  std::string unavailable;  // If not empty, why nothing can be compiled.
  std::string hint;
};

std::string encode(const CompileRequest& request);
std::string encode(const CompileReply& reply);
std::string encode(const Interface& interface);
Interface decode_interface(std::string bytes);
CompileRequest decode_compile_request(std::string bytes);
CompileReply decode_compile_reply(std::string bytes);

}  // namespace tuner
