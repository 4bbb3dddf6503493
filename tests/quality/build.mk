# SPDX-License-Identifier: Apache-2.0
.PHONY: bench-quality
bench-quality: $(O)/bin/leftmost
	$(Q)python3 -B tests/quality/measure.py $< $(WORKLOADS)
