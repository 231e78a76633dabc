#include "report/merge.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <sstream>
#include <tuple>
#include <utility>

#include "run/json.hpp"
#include "support/input.hpp"

namespace ctlpool::report {
namespace {

using support::InputError;
using support::Place;

constexpr std::size_t max_report_bytes = std::size_t{1} << 30U;
constexpr std::uint64_t most_gaps_listed = 1000;

struct Entry {
  run::Record record;
  Place place;
};

using Run = std::map<std::uint64_t, Entry>; // by position
using Runs = std::map<std::tuple<std::string, std::uint64_t, std::uint64_t>, Run>;

/// Passes over the space between results, which may be in an array.
bool find_next_record(std::istream& in) {
  while (in && std::string_view(" \t\r\n[,]").find(static_cast<char>(in.peek())) !=
                   std::string_view::npos)
    in.ignore();
  return in.peek() != EOF;
}

void read_records(const std::string& file, Runs& runs) {
  const std::string text = support::read_file(file, max_report_bytes);
  Place place{file, 1};
  const auto at_this_place = [&](auto action) {
    try {
      return action();
    } catch (const std::runtime_error& error) {
      throw InputError(place, error.what());
    }
  };
  at_this_place([&] { run::require_shallow(text); });
  std::istringstream in(text);
  for (auto counted = text.begin(); find_next_record(in);) {
    const auto start = text.begin() + in.tellg();
    place.line += std::count(std::exchange(counted, start), start, '\n');
    run::Record record = at_this_place([&] { return run::next_record(in); });
    const run::Shard shard = record.shard;
    const auto [entry, is_new] = runs[{shard.run, shard.count, shard.total}].try_emplace(
        shard.position, Entry{std::move(record), place});
    if (!is_new)
      throw InputError(place, fmt::format("shard {}/{} is repeated: {}:{} has the same scenario",
                                          shard.index, shard.count, entry->second.place.file,
                                          entry->second.place.line));
  }
}

void add_gaps(const Run& run, std::vector<run::Record>& records) {
  const run::Record& model = run.begin()->second.record;
  std::map<std::uint64_t, std::uint64_t> present; // by shard
  for (const auto& [position, entry] : run) ++present[entry.record.shard.index];
  run::Shard shard = model.shard;
  std::uint64_t gaps = 0;
  for (shard.index = 1;
       shard.index <= std::min(shard.count, shard.total) && gaps < most_gaps_listed;
       ++shard.index) {
    const std::uint64_t due = (shard.total - shard.index) / shard.count + 1;
    if (present[shard.index] == due) continue;
    ++gaps;
    for (shard.position = shard.index; run.contains(shard.position);) shard.position += shard.count;
    records.push_back(
        {.result = {.scenario = fmt::format("shard {}/{}", shard.index, shard.count),
                    .variant = model.result.variant,
                    .engine = model.result.engine,
                    .limit = "missing results"},
         .reason = fmt::format("{} of its {} results are missing", due - present[shard.index], due),
         .shard = shard});
  }
}

} // namespace

std::vector<run::Record> merge_shards(const std::vector<std::string>& files) {
  Runs runs;
  for (const std::string& file : files) read_records(file, runs);
  if (runs.empty()) throw std::runtime_error("these files hold no result");
  std::vector<run::Record> records;
  for (auto& [key, run] : runs) {
    std::vector<run::Record> gaps;
    add_gaps(run, gaps);
    for (auto& [position, entry] : run) records.push_back(std::move(entry.record));
    records.insert(records.end(), gaps.begin(), gaps.end());
  }
  return records;
}

} // namespace ctlpool::report
