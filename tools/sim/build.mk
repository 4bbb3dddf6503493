# SPDX-License-Identifier: Apache-2.0
COMMAND_OBJS += $(call objects,tools/sim/*.c)

.PHONY: demo-sim
demo-sim: $(O)/bin/leftmost
	$< sim --html $(O)/sim.html
