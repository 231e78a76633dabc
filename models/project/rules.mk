PROGRAM_SOURCES += $(wildcard models/project/*.cpp)
PROGRAM_LIBRARIES += $(addprefix /usr/lib/llvm-19/lib/libLLVM,Support.a Demangle.a) \
  -Wl,--exclude-libs,libLLVMSupport.a:libLLVMDemangle.a

# These run once for each program.
FLAGS_models/project/ += -O0
FLAGS_models/project/words.cpp += -idirafter /usr/lib/llvm-19/include
