#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace troupe::config {

/// `NAME` or `NAME(ARGUMENTS)` in a `use` line.
struct template_call {
  std::string name;
  std::string arguments;
};

/// The calls after the colon of `use CATEGORY : A, B(1, 2)`. Throws input_error with the cause alone.
std::vector<template_call> parse_template_calls(std::string_view text);

/// Fills in `$(N)`, `$(N:default)`, `$(N?)` (1 if given), `$(N+)` (from N on), `$(0)` (all) and `$(0#)` (how
/// many).
std::string fill_arguments(std::string_view body, std::string_view arguments);

}  // namespace troupe::config
