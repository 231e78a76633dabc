#include "builder/inputs.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "support/digest.hpp"
#include "support/input.hpp"
#include "support/system.hpp"

namespace ctlpool::builder {
namespace {

namespace fs = std::filesystem;

std::string listing_of(const fs::path& folder) {
  std::error_code absent;
  std::set<std::string> names;
  for (const fs::path& entry : fs::directory_iterator(folder, absent))
    names.insert(entry.filename());
  return fmt::to_string(fmt::join(names, "/"));
}

std::string state_of(const Input& input, const fs::path& folder, int open_folder) {
  struct stat status{};
  if (fstatat(open_folder, input.path.c_str(), &status, 0) != 0) return "absent";
  switch (input.aspect) {
  case Input::Aspect::contents: return support::Digest().add_file(folder / input.path).hex();
  case Input::Aspect::stamp:
    return fmt::format("{} {}.{}", status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  case Input::Aspect::presence: return S_ISDIR(status.st_mode) ? "folder" : "file";
  case Input::Aspect::listing: return listing_of(folder / input.path);
  }
  return "unknown";
}

} // namespace

std::string digest_of(const Inputs& inputs, const fs::path& folder) {
  const support::Descriptor start(open((folder / ".").c_str(), O_PATH | O_CLOEXEC),
                                  "open " + folder.string());
  std::string states;
  for (const Input& input : inputs) states += state_of(input, folder, start.get()) + '\0';
  return support::Digest().add(to_text(inputs)).add(states).hex();
}

std::string stamp_of(const fs::path& file) {
  return state_of({Input::Aspect::stamp, file}, {}, AT_FDCWD);
}

std::string to_text(const Inputs& inputs) {
  std::string text;
  for (const Input& input : inputs)
    text.append({static_cast<char>(input.aspect), ' '}).append(input.path).push_back('\n');
  return text;
}

Inputs inputs_from_text(std::string_view text) {
  Inputs inputs;
  while (!text.empty()) {
    const std::string_view line = support::take_line(text);
    if (line.size() > 2)
      inputs.insert(inputs.end(), {Input::Aspect{line[0]}, std::string(line.substr(2))});
  }
  return inputs;
}

} // namespace ctlpool::builder
