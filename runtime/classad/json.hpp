#pragma once

#include <span>
#include <string>
#include <string_view>

#include "runtime/classad/ad.hpp"

// HTCondor's JSON form. `undefined` is null, and what JSON cannot say is a string "\/Expr(TEXT)\/".
// Every ad whose own names are UTF-8 comes back from it exactly.
namespace troupe::classad {

enum class json_layout : std::uint8_t {
  /// One line, attributes in any order.
  compact,
  /// As `condor_q -json` prints each ad: sorted and indented, with no last newline.
  indented,
};

/// Includes inherited attributes.
void append_json(std::string& out, const ad& shown, json_layout layout = json_layout::compact);
/// Only those of `projection` that the ad has.
void append_json(std::string& out, const ad& shown, std::span<const name> projection,
                 json_layout layout = json_layout::compact);
std::string to_json(const ad& shown, json_layout layout = json_layout::compact);

/// Any one expression or value, compactly.
void append_json_value(std::string& out, const expr& shown);

/// Reads any JSON document: objects as nested ads, arrays as lists, null as undefined. Throws input_error.
/// Copying an ad out of the result copies no attributes.
value parse_json(std::string_view text);

/// Reads a document that must be an object.
ad parse_json_ad(std::string_view text);

/// The object under `key`, as in {"cluster_ad": AD}. Throws input_error if there is none.
ad nested_ad(const ad& document, const name& key);

/// The objects in the array under `key`, as in {"jobs": [AD]}. Throws input_error if it is anything else.
std::vector<ad> nested_ads(const ad& document, const name& key);

}  // namespace troupe::classad
