.PHONY: races-on-relacy

# Relacy's detector must find each data race of the catalogue too, and none in the right code.
races: races-on-relacy
races-on-relacy: $(BUILD)/ctlpool | packages-jq
	timeout 1800 $(BUILD)/ctlpool races --check --engine relacy-bound \
	  $(call sampled_races,.property == "no-data-race")
