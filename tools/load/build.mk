# SPDX-License-Identifier: Apache-2.0
LOAD_OBJS := $(call objects,tools/load/*.c)
COMMAND_OBJS += $(LOAD_OBJS)

$(LOAD_OBJS): $(NET_HEADER)
