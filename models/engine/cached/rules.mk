PROGRAM_SOURCES += $(wildcard models/engine/cached/*.cpp)

# Relacy switches fibers with longjmp, which a fortified C library takes for an attack.
FLAGS_models/engine/cached/race_detector.cpp += -U_FORTIFY_SOURCE
