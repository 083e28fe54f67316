// The text forms of profiles and fault rules. Bad text ends the program with a message.
#pragma once

#include "fabric.h"

struct traits parse_profiles(char *list);
void parse_rule(char *spec, struct rule *rule);
uint64_t parse_number(const char *what, const char *text, uint64_t min, uint64_t max);
void print_fault_specs(void);

__attribute__((noreturn, format(printf, 1, 2))) void die(const char *format, ...);
