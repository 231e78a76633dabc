.PHONY: races race-sample races-claims races-patches races-on-jdk races-page-check races-page

PROGRAM_SOURCES += $(wildcard models/races/*.cpp)
FLAGS_models/races/ += -O0
FLAGS_models/races/catalogue.cpp += -DTOML_HEADER_ONLY=0 -DTOML_SHARED_LIB=1

# These programs are inputs for the checker, and are wrong on purpose.
UNTIDY += $(wildcard models/races/*/program.cpp)

races: races-claims races-on-jdk races-page-check ## check every race of the catalogue, and its page

# Each race is a model to compile, and all of them do not fit in CI's time.
RACES_STRIDE := 1
race-sample: RACES_STRIDE := 8
race-sample: races races-patches ## the same, but search only every eighth race; which ones depends on the commit

# $(call sampled_races,CONDITION) names this run's share of the races that meet a condition in jq.
sampled_races = $$($(BUILD)/ctlpool races --json | jq -r 'select($(1)).name' | \
  awk '(NR + $(SEED_OF_COMMIT)) % $(RACES_STRIDE) == 0')

races-claims: $(BUILD)/ctlpool | packages-jq
	timeout 1800 $(BUILD)/ctlpool races --check --save-json $(BUILD)/races.json $(call sampled_races,true)

# An edit of the executor can break a patch that the sample leaves out.
RACE_PATCHES := $(wildcard models/races/*/change.patch)
races-patches: $$(subst models/races/,$$(SEEDED)/,$(RACE_PATCHES:change.patch=patched))

# Each program exits 0 if the installed JDK has the race.
races-on-jdk: | packages-java
	@for program in models/races/*/*.java; do timeout 120 java $$program || exit; done

$(BUILD)/races.md: models/races/preface.md $(BUILD)/ctlpool always
	{ cat $<; $(BUILD)/ctlpool races --markdown; } >$@

races-page-check: $(BUILD)/races.md
	@diff -u docs/races.md $< || { echo "docs/races.md is out of date: make races-page"; exit 1; }

races-page: $(BUILD)/races.md ## write docs/races.md from the catalogue
	cp $< docs/races.md
