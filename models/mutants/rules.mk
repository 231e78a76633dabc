.PHONY: mutants mutant-sample mutant-finder

PROGRAM_SOURCES += $(wildcard models/mutants/*.cpp)

FLAGS_models/mutants/ += $(FLAGS_models/scenario/) -O0
FLAGS_models/mutants/finder/ += $(LLVM_FLAGS)

# A program of its own, so that ctlpool needs none of clang's libraries.
$(BUILD)/ctlpool-find-mutants: $(call objects_of,models/mutants/finder/main.cpp models/mutants/mutant.cpp)
	$(CLANG) $^ -L/usr/lib/llvm-19/lib -l:libclang-cpp.so.19.1 -lLLVM-19 -ltomlplusplus -o $@

mutant-finder: $(BUILD)/ctlpool-find-mutants

test-models: $(BUILD)/ctlpool-find-mutants

MUTANT_OPTIONS ?=

mutants: $(BUILD)/ctlpool mutant-finder ## check that models/suite catches mechanical edits of the executor
	$(BUILD)/ctlpool mutants $(MUTANT_OPTIONS)

MUTANT_SEED ?= $(SEED_OF_COMMIT)

mutant-sample: $(BUILD)/ctlpool mutant-finder ## the same for 20 of them; MUTANT_SEED=N picks which
	timeout 1800 $(BUILD)/ctlpool mutants --sample 20 --seed $(MUTANT_SEED)
