# SPDX-License-Identifier: Apache-2.0
# Many more traces: make test-outcomes TRACES=20000
TRACES ?= 200
# Each of these has shown a fault that the first 200 do not.
RARE_SEEDS := 1006 1425 2345 2508 5029 5386 8186 10264 12764 13465 18350 \
	700822 704870 708825 711271 712367 713327 717421 800145 800652 808242 902467 909448 1003084 \
	1003787 1005147 1010165 1018770 1011588 1012464 2006342 \
	3000351 3001742 3008727 3018210 3022489 4011623 4012150 4023246 6001507 \
	5003366 5003524 5005968 5006120 5017180 5017449 6011443 7009760 8019673
BENCH_GANGS := $(O)/tests/bench-gangs
CHECKS += test-outcomes
BENCHES += bench-gangs

$(BENCH_GANGS): $(call objects,tests/outcomes/bench_gangs.c) $(CLI_OBJS) $(LIB)
	$(call link,$(CLI_LIBS) $(JEMALLOC))

.PHONY: test-outcomes bench-gangs
test-outcomes: $(O)/bin/leftmost
	$(Q)python3 -B tests/outcomes/check.py $< --traces $(TRACES) --also $(RARE_SEEDS)

bench-gangs: $(BENCH_GANGS)
	$(Q)$<
