// Text from a program's files may hold control codes, which a terminal would obey.
#pragma once

#include <stddef.h>

// Writes control codes, those that reorder text, and bytes that are not UTF-8 as \xNN. The ASCII characters
// in `kept` stay. The caller frees the result.
char *printable(const char *text, const char *kept);

// The length of the longest start of the text that has at most `most` bytes and splits no character.
size_t whole_characters(const char *text, size_t most);
