# SPDX-License-Identifier: Apache-2.0
CONF_TEST := $(O)/tests/conf
CRITERION += $(CONF_TEST) $(CONF_TEST)-faults
CHECKS += test-check
FUZZERS += allocations site capacity
FUZZ_SEEDS_allocations := tests/conf/allocations
FUZZ_SEEDS_site := tests/conf/site tests/conf/capacity tests/conf/forms
FUZZ_SEEDS_capacity := $(O)/fuzz/capacity.seeds

$(CONF_TEST): $(call objects,tests/conf/test_*.c tests/conf/fixture.c) $(LIB)
	$(call link,-lcriterion)

$(CONF_TEST)-faults: $(call objects,tests/conf/faults.c \
		$(addprefix tests/core/,faults.c world.c expect.c)) $(LIB)
	$(call link,$(SEAM) -lcriterion)

$(addprefix $(O)/fuzz/,allocations site capacity): $(O)/fuzz/%: $(O)/obj/tests/conf/fuzz_%.o \
		$(O)/obj/tests/conf/exercise.o $(LIB)
	$(call link,-fsanitize=fuzzer)

# The samples, as the lines of "name=value" that this fuzzer takes.
fuzz-capacity: $(patsubst tests/conf/capacity/%,$(FUZZ_SEEDS_capacity)/%,$(wildcard tests/conf/capacity/*))
$(FUZZ_SEEDS_capacity)/%: tests/conf/capacity/%
	@mkdir -p $(@D)
	$(Q)tr -d '\n' <$< | sed 's|</name><value>|=|g; s|</value>|\n|g' | \
		sed -n 's/.*<name>yarn.scheduler.capacity.//p' >$@

.PHONY: test-check
test-check: $(O)/bin/leftmost
	$(Q)LEFTMOST_BUILD=$(abspath $(O)) python3 -B tests/conf/test_check.py -q

# The reader against stock CapacityScheduler. FIRST_SEED and FILES choose the files.
ORACLE := build/yarn/capacity-file
ORACLE_JARS := build/hadoop/$(HADOOP_NEWEST)/test.classpath
FIRST_SEED ?= 1
FILES ?= 300
YARN_CHECKS += test-capacity-file

$(ORACLE)/CapacityOracle.class: tests/conf/hadoop/CapacityOracle.java $(ORACLE_JARS)
	@echo "  JAVAC   $<"
	@mkdir -p $(@D)
	$(Q)$(JAVAC) -d $(@D) -cp "$$(cat $(ORACLE_JARS))" $<
	@echo '<configuration/>' >$(@D)/capacity-scheduler.xml

lint-java: $(ORACLE)/CapacityOracle.class

# The empty capacity-scheduler.xml hides the one in Hadoop's jar of tests.
.PHONY: test-capacity-file
test-capacity-file: $(ORACLE)/CapacityOracle.class $(O)/bin/leftmost $(O)/lib/libleftmost.so
	@echo "  TEST    capacity-scheduler.xml against Hadoop $(HADOOP_NEWEST)"
	@mkdir -p $(ORACLE)/files
	$(Q)python3 -B tests/conf/hadoop/compare.py $(O) $(ORACLE)/files $(FIRST_SEED) $(FILES) \
		java -XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Dlog.level=ERROR \
		-Dlog4j.configuration=file:tests/yarn/log4j.properties \
		-cp "$(ORACLE):$$(cat $(ORACLE_JARS))" CapacityOracle
