#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/classad/ad.hpp"

// Ads as text. Writers include inherited attributes. Readers throw input_error, which names `file` and the
// line.
namespace troupe::classad {

enum class order : std::uint8_t { alphabetical, any };

/// The long form: a `Name = value` line for each attribute, in the old syntax.
void append_long(std::string& out, const ad& shown, order sorted = order::alphabetical);
std::string to_long(const ad& shown);

/// The new form on one line: `[ a = 1; b = 2 ]`.
std::string to_string(const ad& shown);

/// The same and a newline, as `condor_q -long:new` prints each ad.
void append_new(std::string& out, const ad& shown);

/// `condor_q -xml` prints the header, each ad and the footer.
void append_xml(std::string& out, const ad& shown);
inline constexpr std::string_view xml_header =
    "<?xml version=\"1.0\"?>\n<!DOCTYPE classads SYSTEM \"classads.dtd\">\n<classads>\n";
inline constexpr std::string_view xml_footer = "</classads>\n";

/// The ads of a text in the long form (with blank lines between them), the new form or JSON.
std::vector<ad> parse_ads(std::string_view text, std::string_view file = "ClassAd");

/// As `parse_ads`, for a text that holds at most one.
ad parse_ad(std::string_view text, std::string_view file = "ClassAd");

}  // namespace troupe::classad
