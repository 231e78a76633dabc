PROGRAM_SOURCES += $(filter-out models/cli/main.cpp,$(wildcard models/cli/*.cpp))

# A command only reads its options and hands the work on.
FLAGS_models/cli/ += -O0

VERSION := $(shell sed -n 's/^project.ctlpool VERSION \([0-9.]*\).*/\1/p' CMakeLists.txt)
FLAGS_models/cli/main.cpp += -DCTLPOOL_VERSION='"$(VERSION)"'
$(BUILD)/obj/models/cli/main.o: CMakeLists.txt
