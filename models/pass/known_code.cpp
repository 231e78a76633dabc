#include "pass/known_code.hpp"

#include <array>
#include <cstdlib>
#include <string_view>

#include <dlfcn.h>
#include <llvm/Demangle/Demangle.h>

#include "pass/program.hpp"
#include "pass/stages.hpp"

namespace ctlpool::pass {
namespace {

/// Library code that may run unseen, by the start of its name. It keeps no state of its own, takes
/// no lock, and allocates only through operator new.
constexpr auto unseen_functions = std::to_array<std::string_view>(
    {// Exceptions
     "__cxa_allocate_exception", "__cxa_bad_", "__cxa_begin_catch", "__cxa_call_unexpected",
     "__cxa_deleted_virtual", "__cxa_free_exception", "__cxa_get_exception_ptr",
     "__cxa_init_primary_exception", "__cxa_pure_virtual", "__cxa_rethrow", "__cxa_throw",
     "__dynamic_cast", "__gcc_personality_v0", "__gxx_personality_v0",
     "std::__exception_ptr::", "std::__throw_", "std::current_exception", "std::rethrow_exception",
     "std::terminate", "std::uncaught_exception", "std::bad_",
     "std::domain_error::", "std::exception::", "std::future_category",
     "std::future_error::", "std::invalid_argument::", "std::length_error::", "std::logic_error::",
     "std::nested_exception::", "std::out_of_range::", "std::overflow_error::",
     "std::range_error::", "std::runtime_error::", "std::system_error::", "std::underflow_error::",
     "std::_V2::error_category::", "std::_V2::generic_category", "std::_V2::system_category",
     // Streams, of which only those on strings and the swallowed standard ones can be had
     "std::__cxx11::basic_istringstream<char,", "std::__cxx11::basic_ostringstream<char,",
     "std::__cxx11::basic_stringbuf<char,", "std::__cxx11::basic_stringstream<char,",
     "std::basic_ios<char, std::char_traits<char>>::clear",
     "std::basic_ios<char, std::char_traits<char>>::init", "std::basic_iostream<char,",
     "std::basic_istream<char,", "std::basic_ostream<char,", "std::basic_streambuf<char,",
     "std::iostream::", "std::istream::", "std::ostream::", "std::ctype<char>::_M_widen_init",
     "std::getline<char,", "std::ios_base::ios_base", "std::ios_base::~ios_base",
     "std::locale::~locale", "std::operator<<<", "std::operator>><"});

constexpr auto unseen_symbols = std::to_array<std::string_view>(
    {"_ZNSt6localeC1Ev", "_ZSt4cerr", "_ZSt4clog", "_ZSt4cout", "_ZSt7nothrow", "__dso_handle",
     "__ehdr_start", "__etext", "abort", "stderr", "stdout"});

/// These only read their arguments and constant tables.
constexpr auto pure_functions = std::to_array<std::string_view>(
    {"isalnum", "isalpha", "isblank", "iscntrl", "isdigit", "isgraph", "islower", "isprint",
     "ispunct", "isspace", "isupper", "isxdigit", "tolower", "toupper"});

bool is_pure(const llvm::Function& function) {
  return function.doesNotAccessMemory() ||
         llvm::is_contained(pure_functions, std::string_view(function.getName()));
}

} // namespace

bool is_in_a_system_library(llvm::StringRef name) {
  return dlsym(RTLD_DEFAULT, name.str().c_str()) != nullptr;
}

bool is_known(llvm::GlobalValue& value) {
  const llvm::StringRef name = value.getName();
  if (is_declared_by_the_checker(value) || name.starts_with("unseen_") ||
      name.starts_with("real_") || llvm::is_contained(unseen_symbols, std::string_view(name)))
    return true;
  if (!is_in_a_system_library(name)) return false;
  auto* const function = llvm::dyn_cast<llvm::Function>(&value);
  if (function == nullptr) // a stream would call a subclass of its buffer from unseen frames
    return name.starts_with("_ZT") && !name.starts_with("_ZTISt15basic_streambuf") &&
           !name.starts_with("_ZTINSt7__cxx1115basic_stringbuf");
  if (is_pure(*function)) function->addFnAttr(accesses_are_reported);
  return is_known_to_be_harmless(*function);
}

bool is_known(const llvm::IntrinsicInst& call) {
  if (call.isAssumeLikeIntrinsic() || llvm::isa<llvm::MemIntrinsic>(call)) return true;
  const llvm::StringRef name = call.getCalledFunction()->getName();
  constexpr std::array harmless{"llvm.va_",       "llvm.trap",           "llvm.ubsantrap",
                                "llvm.debugtrap", "llvm.x86.sse2.pause", "llvm.prefetch",
                                "llvm.stacksave", "llvm.stackrestore"};
  return call.doesNotAccessMemory() ||
         llvm::any_of(harmless, [&](const char* start) { return name.starts_with(start); });
}

std::string readable_name(const llvm::GlobalValue& value) {
  std::string symbol = value.getName().str();
  llvm::ItaniumPartialDemangler demangler;
  if (demangler.partialDemangle(symbol.c_str())) return symbol;
  if (!demangler.isFunction()) return llvm::demangle(symbol);
  const std::unique_ptr<char, decltype(&std::free)> name(
      demangler.getFunctionName(nullptr, nullptr), &std::free);
  return name.get();
}

bool is_known_to_be_harmless(const llvm::Function& function) {
  const std::string readable = readable_name(function);
  return is_pure(function) || llvm::any_of(unseen_functions, [&](std::string_view start) {
           return readable.starts_with(start);
         });
}

} // namespace ctlpool::pass
