PROGRAM_SOURCES += $(wildcard models/program/*.cpp)

# These run once for each program.
FLAGS_models/program/build.cpp += -O0
FLAGS_models/program/program.cpp += -O0
FLAGS_models/program/test_list.cpp += -O0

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

# library.cpp sees the C++ library's own declarations of functions that the others define.
RUNTIME_UNIT := $(call unit_of,runtime,$(filter-out %/library.cpp,$(RUNTIME_SOURCES)))
FLAGS_$(RUNTIME_UNIT) += -fdebug-prefix-map=$(BUILD)/=/dev/null/ctlpool/

$(BUILD)/ctlpool-runtime.bc: \
    $(patsubst %.cpp,$(BUILD)/obj/%.bc,$(RUNTIME_UNIT) $(filter %/library.cpp,$(RUNTIME_SOURCES)))
	llvm-link-19 $^ -o $@
