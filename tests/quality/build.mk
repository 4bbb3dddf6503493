# SPDX-License-Identifier: Apache-2.0
.PHONY: bench-quality
bench-quality: $(O)/bin/leftmost
	$(Q)python3 -B tests/quality/measure.py $< $(WORKLOADS)

.PHONY: bench-overcommit
bench-overcommit: $(O)/bin/leftmost
	$(Q)python3 -B tests/quality/overcommit.py $<
