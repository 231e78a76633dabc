#include "project/meaning.hpp"

#include <stdexcept>

namespace ctlpool::project {
namespace {

bool is_about_outputs(const Flag& flag) {
  if (flag.name == "-Xclang") return flag.value == "-fno-pch-timestamp";
  return fits(flag.name,
              {"-@(c|S|o|-|pipe|v|H)", "-M?(M|D|MD|P|G|F|T|Q|J)", "?(-)-save-temps*",
               "-dump@(base|base-ext|dir)", "--serialize-diagnostics", "-Wa,*", "-Xassembler"});
}

bool is_for_the_linker(const std::string& name) {
  return fits(name, {"-@(l|L|z|s|Xlinker|rdynamic|shared|pie|no-pie)", "-Wl,*", "-static*",
                     "-fuse-@(ld=*|linker-plugin)"});
}

/// -Wno-... stays, since it may allow what is otherwise an error to clang.
bool asks_for_warnings(const std::string& name) {
  return fits(name, {"-W!(no-*)", "?(-)-pedantic?(-errors)"});
}

// The rest take "tree-vectorize" for -ftree-vectorize and for -fno-tree-vectorize.

bool is_about_messages(const std::string& feature) {
  return fits(feature,
              {"@(diagnostics|analyzer|dump|opt-info|callgraph-info|time-)*", "syntax-only",
               "@(max-errors|message-length|track-macro-expansion|tabstop)*",
               "@(concepts-diagnostics-depth|template-backtrace-limit)=*",
               "@(color-diagnostics|pretty-templates|stack-usage|mem-report|verbose-asm)",
               "@(save-optimization-record*|large-source-files|report-bug|checking*)"});
}

bool is_about_debugging(const std::string& feature) {
  return fits(feature, {"@(debug-|var-tracking|eliminate-unused-debug|emit-*-debug|dwarf2)*",
                        "@(file|coverage)-@(prefix-map|compilation-dir)=*", "canon-prefix-map",
                        "@(record-gcc-switches|merge-debug-strings|working-directory|ident)",
                        "?(asynchronous-)unwind-tables", "omit-frame-pointer"});
}

/// The checker has its own tests for what these would find or hide.
bool instruments(const std::string& feature) {
  return fits(feature, {"@(sanitize|profile|auto-profile|coverage|instrument-|xray)*",
                        "@(test|condition|path)-coverage", "branch-probabilities",
                        "@(stack-@(protector|clash|check|limit)|split-stack|cf-protection)*",
                        "@(harden|zero-call-used-regs|trivial-auto-var-init|vtable-verify)*",
                        "patchable-function-entry=*"});
}

bool is_about_building(const std::string& feature) {
  return fits(feature, {"@(lto|fat-lto-objects|whole-program|pch-|deps-|module-mapper=)*",
                        "@(modules-ts|gnu-unique|plt|semantic-interposition|random-seed=*)",
                        "@(function|data)-sections", "@(pic|PIC|pie|PIE)",
                        // Clang either has what these allow, or refuses its use.
                        "@(coroutines|concepts?(-ts)|ext-numeric-literals)"});
}

bool optimises(const std::string& feature) {
  return fits(
      feature,
      {"@(tree|ipa|ira|lra|loop|graphite|gcse|cse|ssa|dse|dce|sched|sel-sched|modulo-sched)*",
       "@(align|inline|devirtualize|unroll|peel|split|reorder|move-loop|if-conversion|vect)*",
       "@(selective-scheduling|isolate-erroneous|peephole|optimize|hoist|simd-cost|live-)*",
       "@(lifetime-dse|stack-reuse|keep-|prefetch|unswitch|version-loops|rerun|limit-)*",
       "@(early|partial|indirect)-inlining", "@(expensive-optimizations|conserve-stack|web)",
       "@(aggressive-loop-optimizations|strict-volatile-bitfields|toplevel-reorder|defer-pop)",
       "@(caller-saves|code-hoisting|combine-stack-adjustments|compare-elim|cprop-registers)",
       "@(crossjumping|forward-propagate|function-cse|guess-branch-probability|ivopts|tracer)",
       "@(jump-tables|bit-tests|thread-jumps|predictive-commoning|rename-registers|ree|vpt)",
       "@(shrink-wrap*|store-merging|strength-reduce|variable-expansion-in-unroller|auto-inc-dec)",
       "@(branch-count-reg|delayed-branch|printf-return-value|section-anchors|stdarg-opt)",
       "@(reschedule-modulo-scheduled-loops|fold-simple-inlines|declone-ctor-dtor|nothrow-opt)",
       "allocation-dce"});
}

bool tunes_the_code(const std::string& name) {
  return fits(name, {"-O*", "-g!(cc-*)", "-@(p|pg|-param|-param=*|?(-)coverage)", "-mtune*",
                     "-m?(no-)@(indirect-branch|function-return|record-mcount|nop-mcount|fentry)*",
                     "-m?(no-)@(omit-leaf-frame-pointer|accumulate-outgoing-args|vzeroupper)",
                     "-m?(no-)@(avx256-split-unaligned-*|tls-dialect=*|harden-sls=*)"});
}

bool is_harmless(const Flag& flag) {
  const std::string& name = flag.name;
  if (is_about_outputs(flag) || is_for_the_linker(name) || asks_for_warnings(name) ||
      tunes_the_code(name))
    return true;
  if (!name.starts_with("-f")) return false;
  const std::string feature = name.substr(name.starts_with("-fno-") ? 5 : 2);
  return is_about_messages(feature) || is_about_debugging(feature) || instruments(feature) ||
         is_about_building(feature) || optimises(feature);
}

/// Clang takes these with a warning at most, and the result is not the program that GCC makes.
bool cannot_be_followed(const std::string& name) {
  return fits(name, {"-f@(single-precision-constant|non-call-exceptions|unsigned-bitfields)",
                     "-fsignaling-nans", "?(-)-specs*", "-m@(16|32|x32)"});
}

} // namespace

std::vector<Flag> meaningful(std::vector<Flag> flags) {
  for (Flag& flag : flags) {
    if (cannot_be_followed(flag.name))
      throw std::runtime_error(flag.name + " may change what the program means, and the checker "
                                           "cannot follow it");
    if (flag.name == "-Ofast") flag.name = "-ffast-math";
  }
  std::erase_if(flags, is_harmless);
  return flags;
}

} // namespace ctlpool::project
