PROGRAM_SOURCES += $(wildcard models/trace/*.cpp)

# GCC ships libbacktrace, which reads the lines and inlined calls that traces show.
FLAGS_models/trace/symbols.cpp += -idirafter /usr/lib/gcc/x86_64-linux-gnu/12/include
PROGRAM_LIBRARIES += -lbacktrace

# Traces and the pass know the runtime's files by this prefix: see support/origin.hpp.
FLAGS_models/program/runtime/ += -fdebug-prefix-map=models/=/dev/null/ctlpool/
$(patsubst %.cpp,$(BUILD)/obj/%.bc,$(wildcard models/program/runtime/*.cpp)): models/trace/rules.mk
