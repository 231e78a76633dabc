.PHONY: races-on-relacy

DATA_RACES = $(BUILD)/ctlpool races --json | jq -r 'select(.property == "no-data-race").name'

# Each is a further model to compile. So a commit gets every fourth, and RELACY_RACES_STRIDE=1 all.
RELACY_RACES_STRIDE ?= 4

# Relacy's detector must find each data race of the catalogue too, and none in the right code.
races: races-on-relacy
races-on-relacy: $(BUILD)/ctlpool | packages-jq
	timeout 1800 $(BUILD)/ctlpool races --check --engine relacy-bound \
	  $$($(DATA_RACES) | awk '(NR + $(SEED_OF_COMMIT)) % $(RELACY_RACES_STRIDE) == 0')
