PROGRAM_SOURCES += $(wildcard models/report/*.cpp)
PROGRAM_LIBRARIES += -lpugixml
