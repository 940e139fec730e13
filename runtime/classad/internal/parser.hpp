#pragma once

#include <string_view>
#include <vector>

#include "runtime/classad/internal/lexer.hpp"

// These throw syntax_error.
namespace troupe::classad {

expr parse_text(std::string_view text, dialect style, int most_levels);

/// Parses what the writers of JSON and msgpack wrote. The ads of one batch repeat the same few expressions,
/// so it remembers recent ones and gives them the same tree.
expr parse_exact(std::string_view text);

/// Ads in the new form, one after another or in a list.
std::vector<ad> parse_new_ads(std::string_view text);

}  // namespace troupe::classad
