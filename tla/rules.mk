.PHONY: tla tla-specs tla-diagram test-tla lint-tla format-tla

TLA_PACKAGES := tla/node_modules/.package-lock.json
TLA_RUN = node tla/runner/main.js --output $(BUILD)/tla $(if $(TLC_JAR),--tlc "$(TLC_JAR)")

tla tla-specs: | $(if $(TLC_JAR),packages-java)

$(TLA_PACKAGES): tla/package.json tla/package-lock.json | packages-node
	cd tla && npm ci

# `make verify` writes the same file, so a fresh one is not made twice.
$(BUILD)/verify.json: $(BUILD)/ctlpool $(wildcard models/suite/*.toml) $(wildcard executor/include/ctlpool/*.hpp) \
  | model-cached
	$(BUILD)/ctlpool check models/suite --save-json $@

tla: $(TLA_PACKAGES) $(BUILD)/verify.json model-cached ## check the TLA+ specs and tie them to the C++; TLC_JAR=... uses TLC
	$(TLA_RUN) --ctlpool $(BUILD)/ctlpool --export $(BUILD)/verify.json

tla-specs: $(TLA_PACKAGES) ## check the TLA+ specs alone; ONLY=JdkHang prints a counterexample
	$(TLA_RUN) $(ONLY)

tla-diagram: $(TLA_PACKAGES) ## redraw the state diagram in docs/tla.md
	$(TLA_RUN) --draw

test: test-tla
test-tla: $(TLA_PACKAGES) $(BUILD)/ctlpool model-cached ## test the TLA+ runner and the tie
	CTLPOOL=$(BUILD)/ctlpool timeout 600 node --test tla/test/*.test.js

# FILES="..." asks for those files alone.
ifneq ($(origin FILES),command line)
lint: lint-tla
format: format-tla
endif

lint-tla: $(TLA_PACKAGES)
	cd tla && node_modules/.bin/tsc && node_modules/.bin/prettier --check runner test

format-tla: $(TLA_PACKAGES)
	cd tla && node_modules/.bin/prettier --write runner test
