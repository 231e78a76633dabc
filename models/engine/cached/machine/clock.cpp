#include "engine/cached/machine/clock.hpp"

#include <algorithm>
#include <cstring>

#include <fmt/format.h>

#include "engine/cached/base/hasher.hpp"
#include "engine/cached/threads/host_scope.hpp"

namespace ctlpool::engine::cached {
namespace {

std::string duration_in_words(Nanoseconds time) {
  if (time < 1'000'000) return fmt::format("{} ns", time);
  const bool is_long = time >= 1'000'000'000;
  return fmt::format("{} {}", static_cast<double>(time) / (is_long ? 1e9 : 1e6),
                     is_long ? "s" : "ms");
}

} // namespace

// A box need not be aligned, as in a buffer of bytes.
TimeVariables Clock::held_in(const void* start, std::size_t size) const {
  constexpr std::size_t bytes_before_top = 3;
  const std::string_view bytes(static_cast<const char*>(start), size);
  const auto top = static_cast<char>(narrow_box_tag >> 8U);
  TimeVariables found = 0;
  for (std::size_t place = bytes.find(top, bytes_before_top); place != std::string_view::npos;
       place = bytes.find(top, place + 1)) {
    std::uint32_t bits = 0;
    std::memcpy(&bits, &bytes[place - bytes_before_top], sizeof bits);
    found |= calculator_.variables_in(bits);
    if (place >= word_size + 1 && bytes[place - 1] == '\xff') { // the exponent of a long double NaN
      constexpr unsigned extra_bits = 11; // by which its mantissa is longer than a double's
      Word mantissa = 0;
      std::memcpy(&mantissa, &bytes[place - 1 - word_size], sizeof mantissa);
      found |= calculator_.variables_in(static_cast<std::uint32_t>(mantissa >> extra_bits));
    }
  }
  return found;
}

TimeVariables Clock::held(int running_thread) const {
  if (timeline_.variables() == 0) return 0;
  TimeVariables found = 0;
  for (const int slot : threads_.alive()) {
    const OperandWords operands = threads_[slot].pending.words();
    if (slot != running_thread) found |= held_in(&operands, sizeof operands);
    threads_[slot].for_each_frame(
        [&](const CallSite& site, const Word* values) {
          found |= held_in(values, site.value_count * word_size);
        },
        [&](Address start, std::size_t size) { found |= held_in(at(start), size); });
  }
  for (const Block& block : memory_.heap.live_blocks())
    found |= held_in(at(block.start), block.size);
  outlook_.for_each_window(running_thread, [&](const History& history, Outlook::Window window) {
    const Store* store = window.has_summary ? history.oldest : window.oldest;
    for (; store != history.newest; store = store->newer)
      found |= held_in(&store->value, word_size);
  });
  return found;
}

TimeVariables Clock::begin_on_timeline() {
  threads_.self().top_frame = ctlpool_top_frame;
  const TimeVariables variables = held(threads_.current());
  // The chain of calls, wherever the program was loaded. No permanent site has the second bit.
  Hasher path;
  for (const Frame* frame = ctlpool_top_frame; frame->caller != nullptr; frame = frame->caller)
    path.add(address_of(frame->site) - address_of(frame->caller->site));
  timeline_.begin(variables, static_cast<TimeSite>(path.value()) | 2U);
  return variables;
}

Word Clock::read(bool is_shown) {
  execution_.begin(Mover::neither, Operation::read_clock);
  const HostScope host;
  begin_on_timeline();
  execution_.finish(Operation::read_clock);
  return calculator_.box({timeline_.read(is_shown)}, NumberFormat::int64);
}

Word Clock::read_settable() {
  execution_.begin(Mover::neither, Operation::read_clock);
  const HostScope host;
  begin_on_timeline();
  execution_.finish(Operation::read_clock);
  return calculator_.box({timeline_.read_settable()}, NumberFormat::int64);
}

// A wait that starts earlier demands less, so its start is a left mover and its end a right one.
// If no reading is held, every reading that can be compared comes after the start, which may then
// lie any time back.
Word Clock::start_wait() {
  if (const HostScope host; begin_on_timeline() == 0) return 0;
  execution_.begin(Mover::left, Operation::read_clock);
  const HostScope host;
  begin_on_timeline();
  return calculator_.box({timeline_.read(false)}, NumberFormat::int64);
}

void Clock::end_wait(bool is_tracked_sleep) {
  execution_.begin(is_tracked_sleep ? Mover::right : Mover::both, Operation::sleep);
  execution_.finish(Operation::sleep, 0);
}

void Clock::pass(Word deadline) {
  const HostScope host;
  const Term term = calculator_.unbox(deadline, NumberFormat::int64).term;
  if (term.is_constant() && term.constant <= 0) return;
  if (term.is_unknown) execution_.reach_limit("a wait for a time that the checker cannot follow");
  begin_on_timeline();
  timeline_.pass(term);
}

void Clock::before_calculation() {
  execution_.begin(execution_.mover_for_a_choice(), Operation::yield);
}

Word Clock::calculate(BoxedInstruction instruction, Word left, Word right, Word plain_result) {
  if (!calculator_.is_box(left, instruction.operands) &&
      !calculator_.is_box(right, instruction.operands)) {
    if (!is_real(instruction.result)) calculator_.note_plain(plain_result);
    return plain_result;
  }
  const HostScope host;
  if (instruction.uses_constraints()) begin_on_timeline();
  return calculator_.calculate(instruction, left, right);
}

Word Clock::unknown_time() {
  const HostScope host;
  return calculator_.box({Term::unknown()}, NumberFormat::int64);
}

std::int64_t Clock::constant_part(Word bits) {
  const Term term = calculator_.unbox(bits, NumberFormat::int64).term;
  return static_cast<std::int64_t>(floor_quotient(term.constant, term.divisor));
}

void Clock::require_number(Word bits, NumberFormat format) {
  if (calculator_.is_box(bits, format))
    execution_.reach_limit("a use of a number that comes from the clock as an index, a size, a "
                           "seed, text, an integer of 8 or 16 bits, or an argument of a library");
}

void Clock::require_bytes(const void* start, std::size_t size) {
  if (timeline_.variables() != 0 && held_in(start, size) != 0)
    execution_.reach_limit("a comparison or a hash of the bytes of a time");
}

std::optional<std::string> Clock::describe_readings() const {
  constexpr std::size_t most_shown = 12;
  if (timeline_.is_untouched()) return "";
  const std::optional<std::vector<Nanoseconds>> readings = timeline_.witness().find_readings();
  if (!readings) return std::nullopt;
  if (std::ranges::all_of(*readings, [](Nanoseconds reading) { return reading == 0; })) return "";
  std::vector<std::string> times;
  for (const Nanoseconds reading : *readings) times.push_back(duration_in_words(reading));
  if (times.size() > most_shown)
    times.insert(times.erase(times.begin() + most_shown / 2, times.end() - most_shown / 2), "...");
  return fmt::format("this happens if the clock is read at these times after its start: {}",
                     fmt::join(times, ", "));
}

} // namespace ctlpool::engine::cached
