#pragma once

#include <stddef.h>
#include <stdint.h>

// Makes each folder that ends at a slash after path[given]. If one cannot be made, cuts the path there and
// returns -1 with errno set.
int32_t make_parent_folders(char *path, size_t given);
