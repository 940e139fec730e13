#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/classad/ad.hpp"

namespace troupe::classad {

enum class notation : std::uint8_t {
  /// The new syntax, byte for byte as HTCondor prints it, which drops a real's 17th digit.
  display,
  /// As `display`, but for what would not parse back to the same expression.
  exact,
  old_style,
};

void print_expr(std::string& out, const expr& shown, notation style);
void print_name(std::string& out, const name& shown, notation style);

/// A finite real as short as HTCondor's long and JSON forms write it, with a 17th digit where that counts.
void print_short_real(std::string& out, double real);

/// The text between a new-style literal's quotes. `quote` is the character to escape, or 0.
void print_escaped(std::string& out, std::string_view text, char quote);

/// The own attributes, by name in any letter case.
std::vector<const attribute*> alphabetical(const ad& shown);

}  // namespace troupe::classad
