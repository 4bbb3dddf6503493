# SPDX-License-Identifier: Apache-2.0
# "make bench-yarn". Documentation/benchmarks.md explains the variables.
SHAPES ?= 1000x10x20 1000x100x20 1000x10x5 1000x100x5 1000x1x20 1000x1x5 4000x100x20
ROUNDS ?= 1
GRANTS ?= 100000
SAMPLE_S ?= 30
SEED ?= 1

YARN_BENCH := $(YARN_TESTS)/bench

$(YARN_BENCH).stamp: $(wildcard tests/yarn/rig/*.java tests/yarn/bench/*.java) $(YARN_HEADER)
	@echo "  JAVAC   tests/yarn/bench"
	@rm -rf $(YARN_BENCH) && mkdir -p $(YARN_BENCH)
	$(Q)$(JAVAC) -g -d $(YARN_BENCH) $(filter %.java,$^) \
		-cp "$(YARN_OUT)/classes:$(call hadoop_jars,$(HADOOP_OLDEST))"
	@touch $@

lint-java: $(YARN_BENCH).stamp

MOST_NODES ?= 4000

.PHONY: bench-yarn bench-yarn-stalls bench-yarn-jobs bench-yarn-rpc
bench-yarn-rpc: $(YARN_JAR) build/hadoop/$(HADOOP_NEWEST)/base.classpath
	$(Q)CLASSPATH=$(call hadoop_jars,$(HADOOP_NEWEST)) python3 tests/yarn/bench/rpc.py $(YARN_JAR) \
		$(YARN_TESTS)/$@ --nodes $(or $(NODES),800) --most-nodes $(MOST_NODES) --rounds $(ROUNDS) \
		$(if $(PART),--part $(PART)) $(CONTENDERS)

BENCH_JAVA = $(YARN_JAVA) -Dlog.level=ERROR -XX:+UseParallelGC -Dleftmost.grants=$(GRANTS) \
	-Dleftmost.sample_s=$(SAMPLE_S) -Dleftmost.seed=$(SEED) -Dleftmost.knobs='$(KNOBS)' \
	-cp "$(YARN_JAR):$(YARN_BENCH):$(call hadoop_jars,$(HADOOP_NEWEST))"

bench-yarn bench-yarn-jobs bench-yarn-stalls: $(YARN_JAR) $(YARN_BENCH).stamp build/hadoop/$(HADOOP_NEWEST)/base.classpath

bench-yarn:
	$(Q)$(BENCH_JAVA) $(FAIR_PACKAGE).Bench $(ROUNDS) '$(SHAPES)' $(CONTENDERS)

bench-yarn-jobs:
	$(Q)$(BENCH_JAVA) -Dlog.level=FATAL $(FAIR_PACKAGE).WholeJobs $(or $(NODES),600) $(or $(PART),both) $(CONTENDERS)

bench-yarn-stalls: $(O)/bin/leftmost
	$(Q)missed=0; for contender in $(or $(CONTENDERS),leftmost leftmost_capacity); do \
		$(BENCH_JAVA) -Dlog.level=FATAL -Xms4g -Xmx4g -Dleftmost.command=$(O)/bin/leftmost \
			$(FAIR_PACKAGE).Stalls $(or $(NODES),10000) $$contender || missed=1; \
	done; exit $$missed
