#pragma once

#include <compare>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>

namespace ctlpool::builder {

/// One thing about the file system that a build depends on.
struct Input {
  enum class Aspect : char {
    contents = 'c',
    /// Size and time of change. It serves for the system's own files, of which there are hundreds.
    stamp = 's',
    /// Whether the path is a file, a folder or nothing.
    presence = 'p',
    /// The names in a folder.
    listing = 'l',
  };

  Aspect aspect;
  std::string path;

  auto operator<=>(const Input&) const = default;
};

using Inputs = std::set<Input>;

/// Changes whenever one of the inputs does. Relative paths start at `folder`.
std::string digest_of(const Inputs& inputs, const std::filesystem::path& folder);

/// Aspect::stamp of a file, without its name.
std::string stamp_of(const std::filesystem::path& file);

/// One input a line.
std::string to_text(const Inputs& inputs);

/// Damaged text gives other inputs, and so another digest.
Inputs inputs_from_text(std::string_view text);

} // namespace ctlpool::builder
