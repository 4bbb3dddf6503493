// SPDX-License-Identifier: Apache-2.0
#include "tests/conf/exercise.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	exercise(data, size, true);
	return 0;
}
