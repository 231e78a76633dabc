PASS_SOURCES := $(wildcard models/pass/*.cpp)

# The pass runs for a few milliseconds a model, and LLVM's headers take long to optimise.
FLAGS_models/pass/ += -isystem /usr/lib/llvm-19/include -fPIC -O0 -DNDEBUG

$(BUILD)/ctlpool-pass.so: $(call objects_of,$(PASS_SOURCES))
	$(CLANG) -shared $^ -o $@
