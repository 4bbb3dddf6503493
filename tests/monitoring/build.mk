# SPDX-License-Identifier: Apache-2.0
# Not among PACKAGES, since Debian starts these servers when it installs them.
MONITORING_PACKAGES := prometheus prometheus-node-exporter

.PHONY: deps-monitoring test-monitoring
deps-monitoring:
	@tools/package/install-packages $(MONITORING_PACKAGES)

test-monitoring: $(O)/bin/leftmost $(O)/bin/leftmostd $(O)/gen/leftmost_pb2.py
	@echo "  TEST    the alerts and the dashboard, in Prometheus"
	$(Q)$(NET_PYTHON) -m unittest discover -s tests/net -p prometheus.py
