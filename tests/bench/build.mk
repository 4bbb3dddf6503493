# SPDX-License-Identifier: Apache-2.0
# One case: make bench-core BENCH_FLAGS='--shape hot --nodes 1000'
BENCH := $(O)/tests/bench
BENCHES += bench-core
CHECKS += test-bench

$(BENCH): $(call objects,tests/bench/*.c) $(CLI_OBJS) $(LIB)
	$(call link,$(CLI_LIBS) $(JEMALLOC))

.PHONY: bench-core test-bench
bench-core: $(BENCH)
	$(Q)$< $(BENCH_FLAGS)

# It fails if a replay differs from its recording, or the books are wrong.
test-bench: $(BENCH)
	$(Q)$< --shape hot --nodes 100 --seconds 5 --repeat 1 >/dev/null

# One job: make bench-stalls STALL_FLAGS='--only audit --nodes 1000'
BENCHES += bench-stalls
CHECKS += test-stalls

.PHONY: bench-stalls test-stalls
test-stalls: STALL_FLAGS = --nodes 200 --tries 1 --most-ms inf --only 'audit|small call' >/dev/null
bench-stalls test-stalls: $(O)/bin/leftmost $(O)/bin/leftmostd $(O)/gen/leftmost_pb2.py
	$(Q)LEFTMOST_BUILD=$(abspath $(O)) PYTHONPATH=$(O)/gen:tools/examples/python:tests/net \
		/usr/bin/python3 -B tests/bench/stalls.py $(STALL_FLAGS)
