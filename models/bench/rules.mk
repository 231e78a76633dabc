.PHONY: bench bench-search bench-lock-free bench-interfaces

# Timings must not overlap, with each other or with a compiler.
bench: all $(BUILD)/bench-pool ## time the checker beside Spin and on lock-free code, then the pool beside its peers
	$(MAKE) --no-print-directory bench-search
	$(MAKE) --no-print-directory bench-lock-free
	$(MAKE) --no-print-directory bench-pool

bench-search: all | packages-bench ## time the cached search beside Spin, on one core against two, and with open clients
	models/bench/search.sh $(BUILD)/ctlpool

bench-lock-free: all ## time the checker on lock-free programs; GENMC=PATH times that copy beside it
	models/bench/lock_free.sh $(BUILD)/ctlpool $(GENMC)

bench-interfaces: all ports | packages-bench ## time each command on small and large inputs
	models/bench/interfaces.sh $(BUILD)
