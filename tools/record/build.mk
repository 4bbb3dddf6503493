# SPDX-License-Identifier: Apache-2.0
PACKAGES += liblzma-dev

RECORD_HEADER := $(O)/gen/recording.pb-c.h
GENERATED += $(RECORD_HEADER)
INSTALLS += install-recording-schema

# The reader, which needs no scheduler.
HISTORY_OBJS := $(call objects,$(addprefix tools/record/,history.c events.c use.c read.c stream.c decoder.c \
	recording.c log.c log_clock.c log_lines.c moment.c totals.c totals_read.c) \
	tools/report/progress.c net/arena.c) $(O)/obj/$(RECORD_HEADER:.h=.o)
HISTORY_LIBS := -lprotobuf-c -lz -llzma -lm
RECORDER_OBJS := $(call objects,$(addprefix tools/record/,history.c events.c use.c totals.c spool.c writer.c \
	calls.c recorder.c)) $(O)/obj/$(RECORD_HEADER:.h=.o)
RECORDER_LIBS := -lz -lm
COMMAND_OBJS += $(call objects,$(addprefix tools/record/,mirror.c settings.c story.c why.c status.c))

$(O)/gen/recording.pb-c%c $(O)/gen/recording.pb-c%h: tools/record/recording%proto
	@mkdir -p $(@D)
	@echo "  PROTOC  $<"
	$(Q)protoc -Itools/record --c_out=$(@D) $<

$(call objects,$(addsuffix /*.c,tools/record tools/sim tools/trace tests/record)): | $(RECORD_HEADER)
$(call objects,tools/record/*.c): | $(NET_HEADER)
$(O)/bin/leftmostd: $(RECORDER_OBJS)

.PHONY: install-recording-schema
install-recording-schema:
	install -Dm644 -t $(DESTDIR)$(PREFIX)/share/leftmost tools/record/recording.proto
