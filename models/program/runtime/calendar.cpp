// Dates, always in UTC. A reading of the clock shows as the date on which that starts.

#include <ctime>

#include "program/runtime/text.hpp"

using namespace ctlpool::runtime;

extern "C" {

std::tm* real_gmtime_r(const std::time_t* time, std::tm* date) noexcept;
std::time_t real_timegm(std::tm* date) noexcept;
std::size_t real_strftime(char* text, std::size_t size, const char* format,
                          const std::tm* date) noexcept;

std::tm* model_gmtime_r(const std::time_t* time, std::tm* date) {
  const std::time_t seconds = ctlpool_time_constant_part(*time);
  ctlpool_use_value(static_cast<int>(seconds));
  std::tm fields{};
  if (real_gmtime_r(&seconds, &fields) == nullptr) return nullptr;
  fields.tm_zone = "UTC";
  __builtin_memcpy(date, &fields, sizeof fields);
  return date;
}
std::tm* model_localtime_r(const std::time_t* time, std::tm* date) {
  return model_gmtime_r(time, date);
}
/// Threads that share it race, as they do in the library.
std::tm* model_gmtime(const std::time_t* time) {
  static std::tm date;
  return model_gmtime_r(time, &date);
}
std::tm* model_localtime(const std::time_t* time) { return model_gmtime(time); }
void model_tzset() {}

std::time_t model_timegm(std::tm* date) {
  ctlpool_read_defined(date, offsetof(std::tm, tm_wday));
  std::tm fields = *date;
  const std::time_t seconds = real_timegm(&fields);
  model_gmtime_r(&seconds, date);
  return seconds;
}
std::time_t model_mktime(std::tm* date) { return model_timegm(date); }

std::size_t model_strftime(char* text, std::size_t size, const char* format, const std::tm* date) {
  constexpr std::size_t longest = 1024;
  char letters[longest] = {}; // NOLINT(modernize-avoid-c-arrays)
  const std::tm fields = *date;
  const std::size_t length = real_strftime(letters, longest, examined(format), &fields);
  if (length == 0 && size > longest && *format != 0)
    ctlpool_unmodelled("a call of strftime whose text may be longer than 1 KiB");
  if (length >= size) return 0;
  __builtin_memcpy(text, letters, length + 1);
  return length;
}
}
