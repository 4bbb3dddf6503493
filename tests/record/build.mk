# SPDX-License-Identifier: Apache-2.0
RECORD_MODULE := $(O)/gen/recording_pb2.py
RECORD_PYTHON := LEFTMOST_BUILD=$(abspath $(O)) TZ=UTC \
	PYTHONPATH=$(O)/gen:tools/examples/python:tests/net /usr/bin/python3 -B

CHECKS += test-record
RECORD_FUZZERS := recording log
FUZZERS += $(RECORD_FUZZERS)
FUZZ_SEEDS_recording := tests/record/data/version-1 tests/record/data/version-2
FUZZ_SEEDS_log := tests/record/data/logs

$(RECORD_MODULE): tools/record/recording.proto
	@mkdir -p $(@D)
	$(Q)protoc -Itools/record --python_out=$(@D) $<

$(RECORD_FUZZERS:%=$(O)/fuzz/%): $(call objects,tests/record/fuzz_history.c tools/record/mirror.c \
		tools/record/settings.c) $(TRACE_OBJS) $(CLI_OBJS) $(NET_LIB) $(LIB)
	$(call link,-fsanitize=fuzzer $(TRACE_LIBS) $(NET_LIBS) $(CLI_LIBS))

$(O)/tests/large-recording: $(call objects,tests/record/large.c) $(RECORDER_OBJS) $(CLI_OBJS) $(NET_LIB) $(LIB)
	$(call link,$(NET_LIBS) $(CLI_LIBS) $(RECORDER_LIBS))

$(O)/tests/set-clock.so: tests/record/set_clock.c
	@mkdir -p $(@D)
	$(Q)$(CC) $(LM_CPPFLAGS) $(CFLAGS) $(WARNINGS) -shared -fPIC -o $@ $<

CONTAINERS ?= 10000000

.PHONY: test-record bench-replay
bench-replay: $(O)/tests/large-recording $(O)/bin/leftmost
	$(Q)rm -rf $(O)/large-recording && $< $(O)/large-recording $(CONTAINERS)
	$(Q)$(RECORD_PYTHON) tests/record/bench.py $(O)/large-recording

test-record: $(O)/bin/leftmost $(O)/bin/leftmostd $(O)/gen/leftmost_pb2.py $(RECORD_MODULE) \
		$(O)/tests/set-clock.so
	$(Q)$(RECORD_PYTHON) -m unittest discover -s tests/record
