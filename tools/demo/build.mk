# SPDX-License-Identifier: Apache-2.0
.PHONY: demo
demo: demo-sim $(O)/bin/leftmost $(O)/bin/leftmostd
	@tools/demo/demo $(O)
