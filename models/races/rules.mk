.PHONY: races races-claims races-on-jdk races-page-check races-page

PROGRAM_SOURCES += $(wildcard models/races/*.cpp)
FLAGS_models/races/ += -O0
FLAGS_models/races/catalogue.cpp += -DTOML_HEADER_ONLY=0 -DTOML_SHARED_LIB=1

# These programs are inputs for the checker, and are wrong on purpose.
UNTIDY += $(wildcard models/races/*/program.cpp)

races: races-claims races-on-jdk races-page-check ## check every race of the catalogue, and its page

races-claims: $(BUILD)/ctlpool
	timeout 1800 $(BUILD)/ctlpool races --check --save-json $(BUILD)/races.json

# Each program exits 0 if the installed JDK has the race.
races-on-jdk: | packages-java
	@for program in models/races/*/*.java; do timeout 120 java $$program || exit; done

$(BUILD)/races.md: models/races/preface.md $(BUILD)/ctlpool always
	{ cat $<; $(BUILD)/ctlpool races --markdown; } >$@

races-page-check: $(BUILD)/races.md
	@diff -u docs/races.md $< || { echo "docs/races.md is out of date: make races-page"; exit 1; }

races-page: $(BUILD)/races.md ## write docs/races.md from the catalogue
	cp $< docs/races.md
