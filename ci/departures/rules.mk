.PHONY: departures-check

docs-check: departures-check

departures-check: ## check that docs/departures.md, the executor's marks and the races agree
	ci/departures/check.sh
	ci/departures/test.sh
