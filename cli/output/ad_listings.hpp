#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "cli/output/field.hpp"
#include "cli/output/listing.hpp"

// The listings that programs parse.
namespace troupe::cli {

enum class ad_style : std::uint8_t { long_form, new_form, json, json_lines, xml };

/// Whole ads, or their `attributes` if any are named. As in HTCondor, JSON for no ads is no text at all,
/// unless `always_brackets`.
std::unique_ptr<listing> ad_listing(ad_style style, std::vector<std::string> attributes,
                                    bool always_brackets = false);

/// What `-af` puts around its fields. `-format` alone puts nothing.
struct punctuation {
  std::string before_row;
  std::string between_fields;
  std::string after_row;
};

struct titled_field {
  std::string heading;
  /// Stands before the value.
  std::string label;
  field value;
};

/// The fields of each ad, as they are.
std::unique_ptr<listing> field_listing(std::vector<titled_field> fields, punctuation marks,
                                       bool with_headings);

/// The same as a column of a table.
view_column column_of(const titled_field& shown);

}  // namespace troupe::cli
