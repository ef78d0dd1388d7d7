#pragma once

#include <memory>
#include <optional>

#include "tuner/workers/compile/compile_pool.hpp"

namespace tuner {

// A program that is started early, and perhaps needed late.
class BackgroundCompile {
 public:
  BackgroundCompile(Program program, CompilePool& pool, EventLoop& loop)
      : program_(std::move(program)), pool_(pool), loop_(loop) {
    submit();
  }

  // Waits for it.
  const Binary& binary() {
    loop_.run_until([this] {
      // The pool has abandoned it if it no longer holds the callback.
      if (!*result_ && result_.use_count() == 1) submit();
      return result_->has_value();
    });
    return **result_;
  }

 private:
  void submit() {
    pool_.submit(program_,
                 [result = result_](Compiled compiled) { *result = std::move(compiled.binary); });
  }

  Program program_;
  CompilePool& pool_;
  EventLoop& loop_;
  std::shared_ptr<std::optional<Binary>> result_ = std::make_shared<std::optional<Binary>>();
};

}  // namespace tuner
