#pragma once

#include <sys/types.h>

#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

// The operating system, as the checker uses it. Failures throw std::system_error.
namespace ctlpool::support {

[[noreturn]] void throw_errno(const std::string& doing);

/// An open file descriptor.
class Descriptor {
public:
  Descriptor() = default;
  /// Takes the result of a call such as open(), and throws if that failed.
  Descriptor(int number, const std::string& doing);
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor();

  [[nodiscard]] int get() const { return number_; }
  /// Waits for bytes and appends some. False at the end of the input.
  bool read_more(std::string& text) const;

private:
  int number_ = -1;
};

struct Pipe {
  Pipe();
  Descriptor reader;
  Descriptor writer;
};

void write_all(int descriptor, std::string_view bytes, const std::string& name);

/// Readers see the old file or the new one, never a part. Devices, pipes and what this process
/// has open for its output are appended to.
void write_atomically(const std::filesystem::path& file, std::string_view bytes);

/// fork(), with a child that is killed when this process ends, however it ends.
pid_t fork_tied();

/// The status of waitpid().
int wait_for(pid_t child);

/// Does not throw, so that a destructor may call it.
void kill_and_reap(pid_t child) noexcept;

/// The words as exec() takes them. It points into `command`.
std::vector<char*> argument_list(const std::vector<std::string>& command);

/// Runs a program from PATH in `folder`, with no shell, and returns all that it printed. If it
/// fails, throws std::runtime_error with `complaint` and that text.
/// Throws Stopped if StopRequests counts one.
std::string run_tool(const std::vector<std::string>& command, const std::filesystem::path& folder,
                     const std::string& complaint);

/// A new folder inside `parent`, which is removed with all that it holds.
class ScratchFolder {
public:
  explicit ScratchFolder(const std::filesystem::path& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }

private:
  std::filesystem::path path_;
};

} // namespace ctlpool::support
