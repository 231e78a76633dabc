.PHONY: bench bench-search bench-s5 bench-interfaces

# Timings must not overlap, with each other or with a compiler.
bench: all $(BUILD)/bench-pool ## time the checker beside Spin, then the pool beside its peers
	$(MAKE) --no-print-directory bench-search
	$(MAKE) --no-print-directory bench-pool

bench-search: all | packages-bench ## time the cached search beside Spin, and on one core against two
	models/bench/search.sh $(BUILD)/ctlpool

bench-s5: all | packages-bench ## verify s5, which has four tasks and three workers
	models/bench/search.sh $(BUILD)/ctlpool s5

bench-interfaces: all ports | packages-bench ## time each command on small and large inputs
	models/bench/interfaces.sh $(BUILD)
