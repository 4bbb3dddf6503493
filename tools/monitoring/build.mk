# SPDX-License-Identifier: Apache-2.0
INSTALLS += install-monitoring

.PHONY: install-monitoring
install-monitoring:
	install -D -m 644 -t $(DESTDIR)$(PREFIX)/share/leftmost \
		tools/monitoring/alerts.yml tools/monitoring/dashboard.json
