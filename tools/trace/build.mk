# SPDX-License-Identifier: Apache-2.0
PACKAGES += zlib1g-dev

TRACE_OBJS := $(call objects,tools/trace/*.c)
TRACE_LIBS := -lz
COMMAND_OBJS += $(TRACE_OBJS)
COMMAND_LIBS += $(TRACE_LIBS)
