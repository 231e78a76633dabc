PROGRAM_SOURCES += $(wildcard models/builder/*.cpp)

# The program compiles models from the sources that it finds beside itself: see layout.hpp.
SOURCE_LINKS := $(addprefix $(BUILD)/source/,executor/include models)
MODEL_INPUTS := $(SOURCE_LINKS) $(BUILD)/ctlpool-front-end.so $(BUILD)/ctlpool-pass.so \
  $(BUILD)/ctlpool-runtime.bc

$(SOURCE_LINKS): $(BUILD)/source/%:
	@mkdir -p $(@D)
	ln -sfnr $* $@

$(BUILD)/ctlpool $(BUILD)/test-models: | $(MODEL_INPUTS)

# The program knows when a model is out of date, so make always asks it.
FAMILIES := $(basename $(notdir $(wildcard models/check/modules/*.flags)))
.PHONY: $(addprefix model-,$(FAMILIES))

# The other engines' models are compiled when they are first used.
all: model-cached

$(addprefix model-,$(FAMILIES)): model-%: $(BUILD)/ctlpool | $(MODEL_INPUTS)
	@$(BUILD)/ctlpool build --engine $(*:relacy=relacy-full) >/dev/null
