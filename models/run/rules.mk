PROGRAM_SOURCES += $(wildcard models/run/*.cpp)
