#pragma once
#include "pool.h"

const char *base_name(const char *path);
const char *directory_of(const char *path);
const char *path_between(const char *directory, const char *path); /* both are absolute */
const char *quoted(const char *name); /* as Git quotes a path; `name` itself if there is no need */
bool ends_with(const char *text, const char *end); /* in any case */
