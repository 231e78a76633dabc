SCENARIO_FORMAT_SOURCES := $(addprefix models/scenario/,parser.cpp scripts.cpp writer.cpp)
SCENARIO_FORMAT_LIBRARIES := -ltomlplusplus -lfmt

PROGRAM_SOURCES += $(SCENARIO_FORMAT_SOURCES)
PROGRAM_LIBRARIES += $(SCENARIO_FORMAT_LIBRARIES)

FLAGS_models/scenario/parser.cpp += -DTOML_HEADER_ONLY=0 -DTOML_SHARED_LIB=1
