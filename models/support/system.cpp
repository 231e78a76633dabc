#include "support/system.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <system_error>

#include "support/stop_requests.hpp"

namespace ctlpool::support {

namespace fs = std::filesystem;

void throw_errno(const std::string& doing) {
  throw std::system_error(errno, std::generic_category(), "cannot " + doing);
}

Descriptor::Descriptor(int number, const std::string& doing) : number_(number) {
  if (number < 0) throw_errno(doing);
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

bool Descriptor::read_more(std::string& text) const {
  std::array<char, 1U << 16U> block;
  const ssize_t count = TEMP_FAILURE_RETRY(read(number_, block.data(), block.size()));
  if (count < 0) throw_errno("read");
  text.append(block.data(), static_cast<std::size_t>(count));
  return count > 0;
}

Pipe::Pipe() {
  std::array ends{-1, -1};
  pipe2(ends.data(), O_CLOEXEC);
  reader = Descriptor(ends[0], "open a pipe");
  writer = Descriptor(ends[1], "open a pipe");
}

void write_all(int descriptor, std::string_view bytes, const std::string& name) {
  while (!bytes.empty()) {
    const ssize_t count = TEMP_FAILURE_RETRY(write(descriptor, bytes.data(), bytes.size()));
    if (count < 0) throw_errno("write " + name);
    bytes.remove_prefix(static_cast<std::size_t>(count));
  }
}

namespace {

bool is_open_as(const fs::path& file, int descriptor) {
  struct stat named{};
  struct stat opened{};
  return stat(file.c_str(), &named) == 0 && fstat(descriptor, &opened) == 0 &&
         named.st_dev == opened.st_dev && named.st_ino == opened.st_ino;
}

} // namespace

void write_atomically(const fs::path& file, std::string_view bytes) {
  const std::string doing = "write " + file.string();
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (is_open_as(file, stream)) return write_all(stream, bytes, file);
  }
  std::error_code ignored;
  const bool is_a_descriptor = fs::equivalent(file.parent_path(), "/dev/fd", ignored);
  if (is_a_descriptor || (fs::exists(file) && !fs::is_regular_file(file))) {
    const Descriptor device(open(file.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC), doing);
    return write_all(device.get(), bytes, file);
  }
  const fs::path target = fs::weakly_canonical(fs::absolute(file));
  const fs::path draft =
      target.parent_path() / (".ctlpool-" + std::to_string(std::random_device()()));
  const Descriptor out(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666), doing);
  try {
    write_all(out.get(), bytes, file);
    if (fsync(out.get()) != 0 || std::rename(draft.c_str(), target.c_str()) != 0)
      throw_errno(doing);
  } catch (...) {
    unlink(draft.c_str());
    throw;
  }
}

pid_t fork_tied() {
  const pid_t parent = getpid();
  const pid_t child = fork();
  if (child < 0) throw_errno("start a process");
  // The parent may have ended before the request.
  if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)) _exit(1);
  return child;
}

int wait_for(pid_t child) {
  int status = 0;
  if (TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0) throw_errno("wait for a process");
  return status;
}

void kill_and_reap(pid_t child) noexcept {
  kill(child, SIGKILL);
  TEMP_FAILURE_RETRY(waitpid(child, nullptr, 0));
}

std::vector<char*> argument_list(const std::vector<std::string>& command) {
  std::vector<char*> arguments;
  for (const std::string& word : command) arguments.push_back(const_cast<char*>(word.c_str()));
  arguments.push_back(nullptr);
  return arguments;
}

std::string run_tool(const std::vector<std::string>& command, const fs::path& folder,
                     const std::string& complaint) {
  const std::vector<char*> arguments = argument_list(command);
  Pipe pipe;
  const pid_t child = fork_tied();
  if (child == 0) {
    dup2(pipe.writer.get(), STDOUT_FILENO);
    dup2(pipe.writer.get(), STDERR_FILENO);
    setenv("GLIBC_TUNABLES", "glibc.malloc.hugetlb=1", 0); // huge pages speed up the compiler
    if (chdir(folder.c_str()) == 0) execvp(arguments[0], arguments.data());
    std::perror(arguments[0]);
    _exit(1);
  }
  pipe.writer = {};
  std::string output;
  for (bool is_open = true; is_open;) {
    constexpr int milliseconds_between_looks = 100;
    pollfd request{pipe.reader.get(), POLLIN, 0};
    if (poll(&request, 1, milliseconds_between_looks) > 0) is_open = pipe.reader.read_more(output);
    if (StopRequests::count() == 0) continue;
    kill_and_reap(child);
    throw Stopped();
  }
  if (output.ends_with('\n')) output.pop_back();
  if (wait_for(child) != 0) throw std::runtime_error(complaint + "\n" + output);
  return output;
}

ScratchFolder::ScratchFolder(const fs::path& parent) {
  std::string name = parent / "ctlpool-scratch-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw_errno("make a folder in " + parent.string());
  path_ = name;
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

} // namespace ctlpool::support
