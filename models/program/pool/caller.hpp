#pragma once

#include <string_view>

#include "program/pool_host.hpp"

namespace ctlpool::program {

/// Some calls of the shim cost less, or tell more, if it knows that they are the executor's own. It
/// learns that from this default argument, so the executor needs no hint.
struct Caller {
  // NOLINTNEXTLINE(google-explicit-constructor): it is made from `{}`
  consteval Caller(const char* file = __builtin_FILE(),
                   const char* function = __builtin_FUNCTION()) {
    constexpr std::string_view folder = "executor/include/ctlpool/";
    const std::size_t at = std::string_view(file).rfind(folder);
    if (at == std::string_view::npos) return;
    const std::string_view header = file + at + folder.size();
    is_executor = true;
    retires_worker = std::string_view(function) == "retire_worker";
    if (header == "future_task.hpp") sender = Sender::cancel;
    if (header == "pool.hpp" || header == "worker.hpp") sender = Sender::pool;
  }

  bool is_executor = false;
  bool retires_worker = false;
  Sender sender = Sender::program; // of an interrupt
};

} // namespace ctlpool::program
