# The engine is compiled as one unit, so that a step is inlined across the parts that it crosses.
PROGRAM_SOURCES += $(call unit_of,cached_engine,\
  $(wildcard models/engine/cached/*.cpp models/engine/cached/*/*.cpp))
