# SPDX-License-Identifier: Apache-2.0
ifneq ($(shell grep -l lm_sched_create core/sched/*.c),)
COMMAND_OBJS += $(call objects,tools/sim/*.c)
endif

.PHONY: demo-sim
demo-sim: $(O)/bin/leftmost
	$< sim --html $(O)/sim.html
