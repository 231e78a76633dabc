.PHONY: lint-includes test-includes

lint: lint-includes
lint-includes: ## fail on an include cycle between folders, or an include of an engine's inner parts
	@ci/includes/check.sh

test: test-includes
test-includes:
	ci/includes/test.sh
