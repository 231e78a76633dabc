PASS_SOURCES := $(wildcard models/pass/*.cpp)

# Optimised, it takes a few seconds longer to build, and a tenth or more off each model's compilation.
FLAGS_models/pass/ += $(LLVM_FLAGS) -O1

$(BUILD)/ctlpool-pass.so: $(call objects_of,$(call unit_of,pass,$(PASS_SOURCES)))
	$(CLANG) -shared $^ -o $@
