# SPDX-License-Identifier: Apache-2.0
REPORT_OBJS := $(call objects,tools/report/*.c net/histogram.c)
REPORT_COMMAND_OBJS := $(call objects,tools/report/command/*.c)
COMMAND_OBJS += $(REPORT_OBJS) $(REPORT_COMMAND_OBJS)

$(REPORT_COMMAND_OBJS): | $(RECORD_HEADER)

# The style sheet, as string literals.
GENERATED += $(O)/gen/page.css.h
$(O)/obj/tools/report/page.o: $(O)/gen/page.css.h
$(O)/gen/page.css.h: tools/report/page.css
	@mkdir -p $(@D)
	$(Q)sed 's/["\]/\\&/g; s/.*/"&\\n"/' $< >$@
