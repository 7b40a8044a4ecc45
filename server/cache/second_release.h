/* This module lives in server/cache/old_releases/. */
#include "server/cache/old_releases/second_release.h"
