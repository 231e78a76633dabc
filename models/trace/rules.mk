PROGRAM_SOURCES += $(wildcard models/trace/*.cpp)

# GCC ships libbacktrace, which reads the lines and inlined calls that traces show.
FLAGS_models/trace/symbols.cpp += -idirafter /usr/lib/gcc/x86_64-linux-gnu/12/include
PROGRAM_LIBRARIES += -lbacktrace
