# SPDX-License-Identifier: Apache-2.0
REPORT_OBJS := $(call objects,tools/report/*.c net/histogram.c)
COMMAND_OBJS += $(REPORT_OBJS)
