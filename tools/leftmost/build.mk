# SPDX-License-Identifier: Apache-2.0
# The folder of each subcommand appends to COMMAND_OBJS and COMMAND_LIBS.
LEFTMOST := $(O)/bin/leftmost
ALL += $(LEFTMOST)

$(LEFTMOST): $(call objects,tools/leftmost/*.c) $(COMMAND_OBJS) $(CLI_OBJS) $(LIB)
	$(call link,$(COMMAND_LIBS) $(CLI_LIBS) $(JEMALLOC))
