// SPDX-License-Identifier: Apache-2.0
#include "net/util.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int lm_net_fail(struct lm_error *err, int code, const char *format, ...)
{
	va_list args;

	if (!err)
		return code;
	va_start(args, format);
	vsnprintf(err->text, sizeof(err->text), format, args);
	va_end(args);
	return code;
}

int lm_net_fail_on(struct lm_error *err, int code, const char *what,
		   const char *path)
{
	char cause[128];

	return lm_net_fail(err, code, "%s %.256s: %s", what, path,
			   strerror_r(-code, cause, sizeof(cause)));
}
