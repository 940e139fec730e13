#include "cli/output/ad_listings.hpp"

#include "runtime/classad/forms.hpp"
#include "runtime/classad/json.hpp"

namespace troupe::cli {

namespace {

class whole_ads : public listing {
public:
  whole_ads(ad_style style, std::vector<std::string> attributes, bool always_brackets)
      : style_(style),
        attributes_(std::move(attributes)),
        names_(attributes_.begin(), attributes_.end()),
        always_brackets_(always_brackets) {}

  std::vector<std::string> attributes() const override { return attributes_; }

  void add(const classad::ad& whole, std::string& out) override {
    // The node also sends what the named attributes refer to.
    const classad::ad shown = names_.empty() ? whole : whole.projected(names_);
    if (shown.empty()) return;
    switch (style_) {
      case ad_style::long_form:
        append_long(out, shown);
        out += '\n';
        break;
      case ad_style::new_form:
        out += started_ ? ",\n" : "{\n";
        append_new(out, shown);
        break;
      case ad_style::json:
        out += started_ ? ",\n" : "[\n";
        append_json(out, shown, classad::json_layout::indented);
        out += '\n';
        break;
      case ad_style::json_lines:
        append_json(out, shown);
        out += '\n';
        break;
      case ad_style::xml:
        if (!started_) out += classad::xml_header;
        append_xml(out, shown);
        break;
    }
    started_ = true;
  }

  void finish(std::string& out) override {
    if (style_ == ad_style::xml) {
      if (!started_) out += classad::xml_header;
      out += classad::xml_footer;
    } else if (style_ == ad_style::json && (started_ || always_brackets_)) {
      out += started_ ? "]\n" : "[\n]\n";
    } else if (style_ == ad_style::new_form && started_) {
      out += "}\n";
    }
  }

private:
  ad_style style_;
  std::vector<std::string> attributes_;
  std::vector<classad::name> names_;
  bool always_brackets_;
  bool started_ = false;
};

class fields_of_ads : public listing {
public:
  fields_of_ads(std::vector<titled_field> fields, punctuation marks, bool with_headings)
      : fields_(std::move(fields)), marks_(std::move(marks)), owes_headings_(with_headings) {}

  std::vector<std::string> attributes() const override {
    std::vector<std::string> names;
    for (const titled_field& each : fields_) {
      if (!add_references(names, each.value.source())) return {};
    }
    if (names.empty()) names.emplace_back("MyType");  // To ask for nothing is to ask for everything.
    return names;
  }

  void add(const classad::ad& shown, std::string& out) override {
    append_headings(out);
    append_row(out, [&](const titled_field& each) {
      out += each.label;
      each.value.append(out, shown);
    });
  }

  void finish(std::string& out) override { append_headings(out); }

private:
  void append_headings(std::string& out) {
    if (std::exchange(owes_headings_, false)) {
      append_row(out, [&](const titled_field& each) { out += each.heading; });
    }
  }

  template <class AppendField>
  void append_row(std::string& out, AppendField append_field) const {
    out += marks_.before_row;
    for (const titled_field& each : fields_) {
      if (&each != fields_.data()) out += marks_.between_fields;
      append_field(each);
    }
    out += marks_.after_row;
  }

  std::vector<titled_field> fields_;
  punctuation marks_;
  bool owes_headings_;
};

}  // namespace

std::unique_ptr<listing> ad_listing(ad_style style, std::vector<std::string> attributes,
                                    bool always_brackets) {
  return std::make_unique<whole_ads>(style, std::move(attributes), always_brackets);
}

std::unique_ptr<listing> field_listing(std::vector<titled_field> fields, punctuation marks,
                                       bool with_headings) {
  return std::make_unique<fields_of_ads>(std::move(fields), std::move(marks), with_headings);
}

view_column column_of(const titled_field& shown) {
  return {{shown.heading}, {shown.value.source()}, [shown](const classad::ad& from) {
            std::string text = shown.label;
            shown.value.append(text, from);
            return text;
          }};
}

}  // namespace troupe::cli
