# SPDX-License-Identifier: Apache-2.0
"""Real Hadoop daemons on loopback, from the jars that Maven fetched."""
