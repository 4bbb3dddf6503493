# SPDX-License-Identifier: Apache-2.0
SIM_TESTS := $(O)/tests/sim
CRITERION += $(SIM_TESTS)

$(SIM_TESTS): $(call objects,tests/sim/test_*.c tests/sim/support.c) \
		$(TRACE_OBJS) $(REPORT_OBJS) $(CLI_OBJS)
	$(call link,-lcriterion $(TRACE_LIBS) $(CLI_LIBS))

# One program, which goes by the name of the format that it is to stay with.
TRACE_FUZZERS := sls rumen swim swf topology
FUZZERS += $(TRACE_FUZZERS)
$(foreach name,$(TRACE_FUZZERS),$(eval FUZZ_SEEDS_$(name) := tests/sim/data/$(name)))

$(TRACE_FUZZERS:%=$(O)/fuzz/%): $(call objects,tests/sim/fuzz_trace.c) \
		$(TRACE_OBJS) $(CLI_OBJS)
	$(call link,-fsanitize=fuzzer $(TRACE_LIBS) $(CLI_LIBS))
