#pragma once

#include <filesystem>

// The program finds all that it needs beside its own real path:
//
//   ctlpool
//   ctlpool-front-end.so
//   ctlpool-pass.so
//   ctlpool-runtime.bc         the C and C++ libraries of a checked program
//   source/executor/include/   in a checkout these two are links,
//   source/models/             and in an installed copy plain folders
//   cache/                     compiled models and patched headers; safe to delete
namespace ctlpool::support {

struct Layout {
  std::filesystem::path home;
  /// Where new models go. Those that `make` built into home/cache are found in any case.
  std::filesystem::path cache;

  /// The cache is $CTLPOOL_CACHE, else home/cache if it can be written, else the user's own.
  static Layout of_this_program();

  [[nodiscard]] std::filesystem::path source() const { return home / "source"; }
  [[nodiscard]] std::filesystem::path front_end() const { return home / "ctlpool-front-end.so"; }
  [[nodiscard]] std::filesystem::path pass() const { return home / "ctlpool-pass.so"; }
  [[nodiscard]] std::filesystem::path runtime() const { return home / "ctlpool-runtime.bc"; }
  [[nodiscard]] std::filesystem::path prebuilt() const { return home / "cache"; }

  /// Throws std::runtime_error, with advice, if the cache cannot be made or written.
  void create_cache() const;
};

} // namespace ctlpool::support
