# SPDX-License-Identifier: Apache-2.0
CONF_TEST := $(O)/tests/conf
CRITERION += $(CONF_TEST) $(CONF_TEST)-faults
CHECKS += test-check
FUZZERS += allocations site
FUZZ_SEEDS_allocations := tests/conf/allocations
FUZZ_SEEDS_site := tests/conf/site

$(CONF_TEST): $(call objects,tests/conf/test_*.c tests/conf/fixture.c) $(LIB)
	$(call link,-lcriterion)

$(CONF_TEST)-faults: $(call objects,tests/conf/faults.c \
		$(addprefix tests/core/,faults.c world.c expect.c)) $(LIB)
	$(call link,$(SEAM) -lcriterion)

$(O)/fuzz/allocations $(O)/fuzz/site: $(O)/fuzz/%: $(O)/obj/tests/conf/fuzz_%.o \
		$(O)/obj/tests/conf/exercise.o $(LIB)
	$(call link,-fsanitize=fuzzer)

.PHONY: test-check
test-check: $(O)/bin/leftmost
	$(Q)LEFTMOST_BUILD=$(abspath $(O)) python3 -B tests/conf/test_check.py -q
