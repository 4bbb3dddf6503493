# SPDX-License-Identifier: Apache-2.0
# Tests on real Hadoop daemons. PYTEST_ARGS='-k gang' chooses among them.

include tools/examples/yarn/build.mk

YARN_PACKAGES += python3-pytest python3-venv iproute2 util-linux hostname procps curl openssh-client
YARN_CHECKS += test-cluster-quick

HADOOP_FIRST := 3.3.1
ROUTER_VERSION := 3.4.2
KDC_VERSION := 3.4.2
PYSPARK_VERSION := 4.3.0
SPARK := build/cluster/pyspark-$(PYSPARK_VERSION)

CLUSTER_NEEDS := $(YARN_JAR) $(EXAMPLES_JAR) build/cluster/tests.jar \
	build/bin/leftmost $(HADOOP_VERSIONS:%=build/hadoop/%/cluster.classpath)
RUN_CLUSTER := LEFTMOST_BUILD=$(abspath build) HADOOP_VERSIONS='$(HADOOP_VERSIONS)' \
	HADOOP_FIRST=$(HADOOP_FIRST) ROUTER_VERSION=$(ROUTER_VERSION) KDC_VERSION=$(KDC_VERSION) \
	SPARK_VENV=$(abspath $(SPARK)) tests/cluster/run

build/cluster/tests.jar: $(wildcard tests/cluster/java/*.java) $(EXAMPLES_JAR)
	$(client_jar)

$(SPARK)/bin/spark-submit:
	@echo "  PIP     $(SPARK)"
	$(Q)python3 -m venv $(SPARK)
	$(Q)$(SPARK)/bin/pip install -q pyspark==$(PYSPARK_VERSION)

build/cluster/router.classpath: tests/cluster/router.pom
	@mkdir -p $(@D) build/hadoop
	@echo "  MVN     $@"
	$(Q)flock build/hadoop mvn -B -q -f $< -Dhadoop.version=$(ROUTER_VERSION) -Dmdep.outputFile=$(abspath $@) \
		org.apache.maven.plugins:maven-dependency-plugin:3.6.1:build-classpath
	@touch $@

.PHONY: bench-cluster test-cluster test-cluster-quick test-federation
test-cluster-quick: $(CLUSTER_NEEDS)
	$(Q)$(RUN_CLUSTER) -m quick $(PYTEST_ARGS)

test-cluster: $(CLUSTER_NEEDS) $(SPARK)/bin/spark-submit build/hadoop/$(HADOOP_FIRST)/cluster.classpath \
		build/hadoop/$(HADOOP_NEWEST)/tez.classpath build/hadoop/$(KDC_VERSION)/kdc.classpath
	$(Q)$(RUN_CLUSTER) -m 'not federation' $(PYTEST_ARGS)

bench-cluster: $(CLUSTER_NEEDS) $(SPARK)/bin/spark-submit build/hadoop/$(HADOOP_NEWEST)/tez.classpath
	$(Q)RUNS=$(RUNS) $(RUN_CLUSTER) -s bench_jobs.py $(PYTEST_ARGS)

test-federation: $(CLUSTER_NEEDS) build/cluster/router.classpath
	$(Q)$(RUN_CLUSTER) -m federation $(PYTEST_ARGS)

lint-java: build/cluster/tests.jar
