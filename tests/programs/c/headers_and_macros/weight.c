#include "grid.h"

real weight(int distance) { return 1.0 / (1 << distance); }
