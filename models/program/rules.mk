PROGRAM_SOURCES += $(wildcard models/program/*.cpp)

# These run once for each program.
FLAGS_models/program/build.cpp += -O0
FLAGS_models/program/program.cpp += -O0

# The runtime is linked into each checked program as bitcode that has not been optimised.
BITCODE := -emit-llvm -Xclang -disable-llvm-passes
RUNTIME_SOURCES := $(wildcard models/program/runtime/*.cpp)
FLAGS_models/program/runtime/ += -O1 -g -fdebug-compilation-dir=. -fPIC -fno-builtin \
  -isystem models/program/include -include models/program/include/prelude.h
# Traces and the pass know the runtime's files by this prefix: see support/origin.hpp.
FLAGS_models/program/runtime/ += -fdebug-prefix-map=models/=/dev/null/ctlpool/

$(BUILD)/obj/%.bc: %.cpp $(wildcard models/program/include/*.h models/program/include/*/*.h) \
    | packages-build
	@mkdir -p $(@D)
	$(COMPILE) $(call flags_of,$<) $(BITCODE) -MMD -MP -c $< -o $@

$(BUILD)/ctlpool-runtime.bc: $(RUNTIME_SOURCES:%.cpp=$(BUILD)/obj/%.bc)
	llvm-link-19 $^ -o $@

$(BUILD)/ctlpool $(BUILD)/test-models: | $(BUILD)/ctlpool-runtime.bc
