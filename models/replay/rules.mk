PROGRAM_SOURCES += $(wildcard models/replay/*.cpp)
