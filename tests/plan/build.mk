# SPDX-License-Identifier: Apache-2.0
PLAN_TESTS := $(O)/tests/plan
PLAN_READER := $(O)/obj/tools/plan/etc.o $(CLI_OBJS) $(LIB)
PLAN_WRAPS := -Wl,--wrap=lm_malloc,--wrap=lm_zalloc,--wrap=lm_free
CRITERION += $(PLAN_TESTS)
FUZZERS += etc
FUZZ_SEEDS_etc := tests/plan/matrices

$(PLAN_TESTS): $(call objects,tests/plan/test_*.c tests/plan/batch.c) $(PLAN_READER)
	$(call link,$(PLAN_WRAPS) -lcriterion $(CLI_LIBS))

$(O)/fuzz/etc: $(O)/obj/tests/plan/fuzz_etc.o $(PLAN_READER)
	$(call link,-fsanitize=fuzzer $(CLI_LIBS))
