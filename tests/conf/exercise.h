/* SPDX-License-Identifier: Apache-2.0 */
/* What the fuzzers of the two readers share. */
#ifndef TESTS_CONF_EXERCISE_H
#define TESTS_CONF_EXERCISE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Aborts on a refusal that names no file, or a load that the core refuses. */
void exercise(const uint8_t *data, size_t size, bool is_site);

#endif
