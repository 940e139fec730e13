#pragma once

#include <array>
#include <random>
#include <string>

#include "runtime/classad/ad.hpp"

namespace troupe::testing {

/// Odd expressions and ads over a few names, so that they refer to each other, and in circles too.
class random_exprs {
public:
  explicit random_exprs(unsigned seed) : dice_(seed) {}

  unsigned roll(unsigned sides) { return dice_() % sides; }

  template <class... Choices>
  std::string one_of(Choices... choices) {
    return std::array<std::string_view, sizeof...(Choices)>{choices...}[roll(sizeof...(Choices))].data();
  }

  std::string literal() {
    if (roll(3) > 0) return std::to_string(roll(4));
    return one_of("true", "false", "undefined", "error", "2.5", "0.0", "-0.0", "real(\"NaN\")", "\"x\"",
                  "\"X\"", "\"a string that is not short\"", "{1, 2}", "{A, MY.B}", "[A = 1; C = B]",
                  "relTime(3)", "9007199254740993", "4000000000", "1e308");
  }

  std::string reference() {
    const std::string scope = one_of("", "", "MY.", "TARGET.", "TARGET.", "other.");
    return scope + (roll(8) > 0 ? one_of("A", "B", "C", "D", "E")
                                : one_of("Missing", "CurrentTime", "Memory", "Cpus", "Rank", "Requirements"));
  }

  std::string text(int depth) {
    if (depth == 0 || roll(5) == 0) return roll(3) == 0 ? literal() : reference();
    std::string made;
    for (const char each : roll(3) > 0 ? usual_form() : rare_form()) {
      made += each == '@' ? text(depth - 1) : std::string(1, each);
    }
    return made;
  }

  classad::expr expression(int depth) { return classad::parse_expr(text(depth)); }

  /// Sets or erases one of the attributes that expressions read.
  classad::name vary(classad::ad& changed) {
    classad::name attribute =
        roll(300) == 0 ? one_of("MY", "TARGET", "CurrentTime") : one_of("A", "B", "C", "D", "E");
    const unsigned kind = roll(12);
    changed.erase(attribute);
    if (kind > 0) changed.set(attribute, kind == 1 ? expression(2) : classad::parse_expr(literal()));
    return attribute;
  }

  classad::ad varied(classad::ad base, unsigned changes) {
    for (; changes > 0; --changes) vary(base);
    return base;
  }

private:
  std::string usual_form() {
    return one_of("(@ && @)", "(@ && @ && @)", "(@ || @)", "(@ >= @)", "(@ < @)", "(@ == @)", "(@ =!= @)",
                  "(@ + @)", "(@ - @ + @)", "(@ * @)");
  }

  std::string rare_form() {
    return one_of("(@ / @)", "(@ % @)", "(@ & @)", "(!@)", "(-(@))", "(@ ? @ : @)", "(@ ? @ : @ ? @ : @)",
                  "(@ ?: @)", "ifThenElse(@, @, @)", "isUndefined(@)", "isError(@)", "size(strcat(@, @))",
                  "member(@, @)", "max({@, @})", "{@, @}[@]", "(@).C", "[B = @; C = A].C", "(time() % 3)",
                  "regexp(\"^x\", @)", "eval(strcat(\"TARGET.\", \"B\"))", "countMatches(A, {[B = @]})",
                  "TARGET[\"D\"]", "size(unparse(A))", "size(string(@))", "noSuchFunction(@)");
  }

  std::mt19937 dice_;
};

}  // namespace troupe::testing
