PROGRAM_SOURCES += $(filter-out models/cli/main.cpp,$(wildcard models/cli/*.cpp))

# The parser of options runs once, and takes long to optimise.
FLAGS_models/cli/main.cpp += -O0
