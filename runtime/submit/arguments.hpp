#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/classad/ad.hpp"

// A job's arguments and environment, as a description writes them and as an ad holds them. Bad quoting
// throws input_error with the cause alone.
namespace troupe::submit {

/// The words after the program's name, from Arguments or else Args.
std::vector<std::string> arguments_of(const classad::ad& job);

/// Each `NAME=value`, from Environment or else Env. No name is there twice. If `scratch_folder` is given, it
/// takes the place of `$$(CondorScratchDir)`.
std::vector<std::string> environment_of(const classad::ad& job, std::string_view scratch_folder = {});

/// Whether the value of `arguments` or `environment` is in the new syntax, which double quotes enclose.
bool is_new_syntax(std::string_view value);

/// The value of `arguments`, in either syntax.
std::vector<std::string> parse_arguments(std::string_view value);

/// The value of `environment`, in either syntax, as `environment_of` gives it.
std::vector<std::string> parse_environment(std::string_view value);

/// Keeps the last entry for each name, in the place of the first.
void drop_repeated_variables(std::vector<std::string>& entries);

}  // namespace troupe::submit
