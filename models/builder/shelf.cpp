#include "builder/shelf.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <chrono>

#include "support/cache_pruning.hpp"
#include "support/input.hpp"
#include "support/system.hpp"

// A key is the digest of a command and its tools. The cache holds:
//
//   KEY.inputs       what the last build with that key depended on
//   NAME.so, NAME.o  a build, named after its key, its inputs and the state that they were in
//   NAME.*.sum       the digest of that file
namespace ctlpool::builder {
namespace {

namespace fs = std::filesystem;
using Time = std::chrono::system_clock::time_point;

std::string sum_of(const fs::path& file, const std::string& name) {
  return support::Digest().add(name).add_file(file).hex();
}

std::string text_or_nothing(const fs::path& file) try {
  return support::read_file(file, SIZE_MAX);
} catch (const support::InputError&) {
  return "";
}

/// Unlike the time of modification, this one is also set by `mv` and `cp -p`.
Time time_of_change(const struct stat& status) {
  return Time(std::chrono::seconds(status.st_ctim.tv_sec) +
              std::chrono::nanoseconds(status.st_ctim.tv_nsec));
}

/// Otherwise the old text's model would be filed under the new text's name.
void require_unchanged(const Inputs& inputs, const fs::path& folder, Time start) {
  for (const Input& input : inputs) {
    struct stat status{};
    const bool exists = stat((folder / input.path).c_str(), &status) == 0;
    const Time changed = time_of_change(status);
    if (exists ? S_ISREG(status.st_mode) && changed > start && changed <= Time::clock::now()
               : input.aspect != Input::Aspect::presence)
      throw std::runtime_error(input.path + " changed while it was being compiled; try again");
  }
}

} // namespace

Shelf::Shelf(const support::Digest& command, fs::path folder, std::string suffix)
    : key_(support::entry_name(command)), folder_(std::move(folder)), suffix_(std::move(suffix)) {}

std::string Shelf::name_for(const std::string& state) const {
  return support::entry_name(support::Digest().add(key_).add(state)) + suffix_;
}

std::optional<Product> Shelf::find_in(const fs::path& cache) const {
  Inputs inputs = inputs_from_text(text_or_nothing(cache / (key_ + ".inputs")));
  if (inputs.empty()) return std::nullopt;
  const std::string name = name_for(digest_of(inputs, folder_));
  if (text_or_nothing(cache / (name + ".sum")) != sum_of(cache / name, name)) return std::nullopt;
  for (const std::string& file : {key_ + ".inputs", name + ".sum"})
    support::keep_fresh(cache / file);
  return Product{cache / name, std::move(inputs)};
}

Product Shelf::find_or_make(const fs::path& cache, const Make& make) const {
  const fs::path lock_file = cache / (key_ + ".lock");
  const support::Descriptor lock(open(lock_file.c_str(), O_RDONLY | O_CREAT | O_CLOEXEC, 0666),
                                 "create " + lock_file.string());
  flock(lock.get(), LOCK_EX); // only saves work: each builder publishes by renaming
  if (auto found = find_in(cache)) return *std::move(found);
  return make_in(cache, make);
}

Product Shelf::make_in(const fs::path& cache, const Make& make) const {
  const support::ScratchFolder scratch(cache);
  const fs::path output = scratch.path() / "module";
  struct stat at_the_start{};
  if (stat(scratch.path().c_str(), &at_the_start) != 0) support::throw_errno("read the cache");

  std::optional<Inputs> inputs = make(output);
  const std::string name =
      name_for(inputs ? digest_of(*inputs, folder_) : support::Digest().add_file(output).hex());
  if (inputs) require_unchanged(*inputs, folder_, time_of_change(at_the_start));
  support::write_atomically(cache / (name + ".sum"), sum_of(output, name));
  fs::rename(output, cache / name);
  if (inputs) support::write_atomically(cache / (key_ + ".inputs"), to_text(*inputs));
  return {cache / name, std::move(inputs)};
}

} // namespace ctlpool::builder
