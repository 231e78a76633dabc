PROGRAM_SOURCES += $(addprefix models/engine/native/,host.cpp run.cpp search.cpp)
