# SPDX-License-Identifier: Apache-2.0
# The guide's commands are run by tests/cluster/test_guide.py.
CHECKS += test-manual

.PHONY: test-manual
test-manual:
	$(Q)tests/docs/check.py .
