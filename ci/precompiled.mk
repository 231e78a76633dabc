# Precompiled headers. Parsing the standard library or LLVM takes longer than compiling most of our
# files does. A source still includes all that it uses: the linter reads it without these.

PRECOMPILED_standard := algorithm array atomic chrono filesystem fstream functional map memory \
  optional random ranges set span sstream string unordered_map variant vector fmt/format.h

PRECOMPILED_llvm := map set $(addprefix llvm/,Analysis/CFG.h Analysis/CaptureTracking.h \
  Analysis/ValueTracking.h IR/DebugInfoMetadata.h IR/DiagnosticInfo.h IR/Dominators.h \
  IR/IRBuilder.h IR/InstIterator.h IR/IntrinsicInst.h IR/Module.h Passes/PassBuilder.h \
  Passes/PassPlugin.h Transforms/Utils/BasicBlockUtils.h Transforms/Utils/Local.h)
PRECOMPILED_FLAGS_llvm = $(LLVM_FLAGS)

# Clang accepts a precompiled header only under the flags that it was built with. So there is one
# for each level of optimisation, and none for a source that has other -f or -m flags.
precompiled_kind = $(if $(findstring $(LLVM_FLAGS),$(1)),llvm,$(if $(filter -f% -m%,$(1)),,standard))
precompiled_for = $(foreach kind,$(call precompiled_kind,$(call flags_of,$(1))),\
  $(BUILD)/precompiled/$(kind)/$(call optimisation_of,$(1)).pch)

# The main file is one of the system's that holds only macros. With a file of this checkout in its
# place, checkouts could not share a compiler cache.
$(BUILD)/precompiled/%.pch: ci/precompiled.mk | packages-build
	@mkdir -p $(@D)
	$(COMPILE) $(LANGUAGE) $(PRECOMPILED_FLAGS_$(*D)) -$(*F) $(EXTRA_FLAGS) \
	  -fpch-instantiate-templates -Xclang -fno-pch-timestamp \
	  $(addprefix -include ,$(PRECOMPILED_$(*D))) -x c++-header -c /usr/include/stdc-predef.h -o $@
