PROGRAM_SOURCES += properties/protocol/protocol.cpp
