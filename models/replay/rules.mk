PROGRAM_SOURCES += $(wildcard models/replay/*.cpp)

# Its time goes into the JSON library, of which other files bring optimised copies.
FLAGS_models/replay/schedule_file.cpp += -O0
