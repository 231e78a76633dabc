# Each patch here is a bug in one reduction of the cached engine. The property must notice each, in
# the programs that it has compiled already.
.PHONY: seeded-reductions seeded-reduction-none seeded-reduction-in-pass

REDUCTION_PATCHES := $(wildcard properties/programs/seeded/*.patch)
SEEDED_ENGINE := $(BUILD)/seeded-engine
ENGINE_UNIT := $(BUILD)/units/cached_engine.cpp

$(SEEDED_ENGINE)/engine.o: $(ENGINE_UNIT) $$(call objects_of,$(ENGINE_UNIT)) \
    $(REDUCTION_PATCHES) properties/programs/seeded/seeded.hpp
	rm -rf $(@D)
	mkdir -p $(@D)/models/engine
	cp -R models/engine/cached $(@D)/models/engine
	cat $(REDUCTION_PATCHES) | patch --quiet --fuzz=0 --no-backup-if-mismatch -p1 -d $(@D)
	$(COMPILE) -I$(@D)/models $(call flags_of,$<) -O0 -include $(filter %.hpp,$^) -c $< -o $@

$(BUILD)/seeded-program-properties: $$(call objects_of,$$(ORACLE_SOURCES) \
    $$(filter-out $(ENGINE_UNIT),$$(PROGRAM_SOURCES))) $(SEEDED_ENGINE)/engine.o \
    | $(BUILD)/program-properties
	$(link_oracle)

$(BUILD)/seeded-litmus-properties: $$(call objects_of,$$(LITMUS_SOURCES) \
    $$(filter-out $(ENGINE_UNIT),$$(PROGRAM_SOURCES))) $(SEEDED_ENGINE)/engine.o | $$(MODEL_INPUTS)
	$(link_oracle)

$(BUILD)/seeded-ctlpool: $$(call objects_of,models/cli/main.cpp \
    $$(filter-out $(ENGINE_UNIT),$$(PROGRAM_SOURCES))) $(SEEDED_ENGINE)/engine.o | $$(MODEL_INPUTS)
	$(link_oracle)

SEEDED_REDUCTIONS := none in-pass $(basename $(notdir $(REDUCTION_PATCHES)))

# These take half the time of all, so they are left to the night.
SLOW_TO_FIND := program-early-load-hides-free program-early-load-ignores-future \
  audit-sees-groups audit-sees-released-blocks scenario-twins-half-swapped

properties: $(addprefix seeded-reduction-,$(filter-out $(SLOW_TO_FIND),$(SEEDED_REDUCTIONS)))
seeded-reductions: $(addprefix seeded-reduction-,$(SEEDED_REDUCTIONS)) ## show that the comparison with the interpreter can fail

# The seed is fixed, since another might need many more programs for some bug. A word in a bug's
# name says what it takes to show: a user's program, a worker, a memo, or the audit of one.
WAYS_FOR_worker := whole,workers
WAYS_FOR_memo := memo
WAYS_FOR_audit := audit
WAYS_FOR_none = $(ALL_WAYS)
ways_of = $(firstword $(foreach word,$(subst -, ,$(1)),$(WAYS_FOR_$(word))) whole)
compare_up_to_failure = RC_PARAMS="seed=1 max_success=$(2)" \
  $(1) $(if $(findstring -program-,$@),user,model) 500 $(call ways_of,$@) \
  first $(BUILD)/$@.c >$(BUILD)/$@.log 2>&1
expect_disagreement = $(call compare_up_to_failure,$(1),20); \
  test $$? = 1 && sed -n 's/^Program /$@: program /p' $(BUILD)/$@.log | grep . || \
  { cat $(BUILD)/$@.log; echo "$@: the property misses its seeded bug"; exit 1; }

seeded-reduction-none: $(BUILD)/seeded-program-properties
	@$(call compare_up_to_failure,$<,1) || { cat $(BUILD)/$@.log; exit 1; }

seeded-reduction-%: $(BUILD)/seeded-program-properties seeded-reduction-none
	@export SEEDED_BUG=$*; $(call expect_disagreement,$<)

# Those named after litmus tests show only under weak orders.
seeded-reduction-litmus-%: $(BUILD)/seeded-litmus-properties
	@SEEDED_BUG=litmus-$* RC_PARAMS="seed=1 max_success=5000 noshrink=1" $< >$(BUILD)/$@.log 2>&1; \
	  test $$? = 1 && sed -n 's/^Falsifiable after /$@: after /p' $(BUILD)/$@.log | grep . || \
	  { cat $(BUILD)/$@.log; echo "$@: the property misses its seeded bug"; exit 1; }

# Those named after scenarios need tasks' ids, which no generated program has.
seeded-reduction-scenario-%: $(BUILD)/seeded-ctlpool
	@SEEDED_BUG=scenario-$* $< check --jobs 1 --audit models/suite/s4.toml >$(BUILD)/$@.log 2>&1; \
	  grep 'a memoised step is wrong' $(BUILD)/$@.log || \
	  { cat $(BUILD)/$@.log; echo "$@: the audit misses its seeded bug"; exit 1; }

# The program finds the pass beside itself. This one leaves booleans out of the state.
seeded-reduction-in-pass: $(BUILD)/program-properties $$(BROKEN_PASS)/pass.so
	@mkdir -p $(BUILD)/$@
	@ln -f $< $(BUILD)/$@
	@ln -sfnr $(word 2,$^) $(BUILD)/$@/ctlpool-pass.so
	@ln -sfnr $(addprefix $(BUILD)/,source ctlpool-front-end.so ctlpool-runtime.bc) $(BUILD)/$@
	@$(call expect_disagreement,$(BUILD)/$@/program-properties)
