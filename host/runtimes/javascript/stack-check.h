/* Read before each C file of QuickJS, which turns its stack check off for WASI. The check works there, and makes
   runaway recursion a RangeError in place of a trap. The headers that need to know the target come first. */
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <time.h>

#include "quickjs/cutils.h"

#undef __wasi__
