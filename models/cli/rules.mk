PROGRAM_SOURCES += $(filter-out models/cli/main.cpp,$(wildcard models/cli/*.cpp))

# A command only reads its options and hands the work on.
FLAGS_models/cli/ += -O0
